"""The machine's own Chromium, headless, for pages on disk or served from this machine."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

NAMES = ["chromium-headless-shell", "google-chrome", "chromium", "chromium-browser"]
NO_BROWSER = "Needs Chromium or Chrome, on the path or named in CHROMIUM."


def find_browser() -> str | None:
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else NAMES
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def browser_tab() -> Iterator[Page]:
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=find_browser(), args=["--disable-gpu", offline])
        (tab := browser.new_page()).set_default_timeout(120_000)
        yield tab


def open_page(tab: Page, page: Path, width: int) -> None:
    """Load a page with its fonts. Scroll bars take no room, as on a phone."""
    tab.set_viewport_size({"width": width, "height": 900})
    tab.goto(page.resolve().as_uri())
    tab.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
