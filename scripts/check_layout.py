"""Open each page of the built site as on a phone and on a laptop, and fail on what is cut off or overlaps."""

import argparse
import sys
from pathlib import Path

from playwright.sync_api import Page
from site_browser import NO_BROWSER, browser_tab, find_browser, open_page

WIDTHS = (390, 1280)
MEASURE = Path(__file__).with_suffix(".js").read_text("utf-8")


def layout_faults(tab: Page, page: Path, width: int) -> list[str]:
    failures: list[str] = []
    tab.on("pageerror", note := lambda error: failures.append(f"a script fails: {error.message}"))
    open_page(tab, page, width)
    found: list[str] = tab.evaluate(MEASURE)
    tab.remove_listener("pageerror", note)
    return found + failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path, help="pages, or folders of them")
    paths = parser.parse_args().pages
    if not find_browser():
        sys.exit(f"The layout is not checked. {NO_BROWSER}")
    pages = [page for path in paths for page in (sorted(path.rglob("*.html")) if path.is_dir() else [path])]
    with browser_tab() as tab:
        lines = [
            f"{page} at {width}: {fault}"
            for width in WIDTHS
            for page in pages
            for fault in layout_faults(tab, page, width)
        ]
    sys.exit("\n".join(lines) or 0)
