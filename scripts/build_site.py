"""Build the site into _docs from the notebooks' stored outputs."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from plotly.offline import get_plotlyjs
from site_report import write_report

from book_pages import SOURCE, lectures
from run_notebooks import NOTEBOOKS, ROOT
from site_course import address, with_links
from site_downloads import DOWNLOADS, build_wheel, write_download
from site_pages import PLOTLY_JS, write_page
from site_reference import reference_links

STAGE, SITE = ROOT / "_proc", ROOT / "_docs"
# From Pandoc's MathML, Chromium draws a flattened hat, and a prime and a star that are raised twice.
GLYPHS = {
    '<mo accent="true">\u0302</mo>': '<mo accent="true" stretchy="false" class="hat">\u02c6</mo>',
    "<mo>′</mo>": '<mi class="prime">′</mi>',
    "<mo>″</mo>": '<mi class="prime">″</mi>',
    "<mo>*</mo>": "<mo>∗</mo>",
}
NO_QUARTO = """The site needs Quarto. Get it from https://quarto.org/docs/get-started/, or from conda-forge:

    micromamba create -y -p "$PWD/.venv/quarto" -c conda-forge quarto
    micromamba run -p "$PWD/.venv/quarto" make docs
"""


def _with_mended_glyphs(html: str) -> str:
    for written, wanted in GLYPHS.items():
        html = html.replace(written, wanted)
    return html


def build_site(notebooks: list[Path]) -> None:
    """Render `notebooks` into the site as it stands, or with none, the whole site afresh."""
    if not notebooks:
        for folder in (STAGE, SITE):
            shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(SOURCE, STAGE, ignore=shutil.ignore_patterns("*.ipynb", ".*"), dirs_exist_ok=True)
    shutil.copy(ROOT / "_quarto.yml", STAGE)  # In a clone without symlinks, the one in nbs/ is only a path
    write_report(STAGE / "site" / "report.html")
    links, course = reference_links(), lectures()
    for notebook in NOTEBOOKS:
        page = notebook.relative_to(SOURCE)
        write_page(notebook, STAGE / page, page, links)
        write_download(notebook, SITE / DOWNLOADS / page)
    build_wheel(SITE)
    for target in [notebook.resolve().relative_to(SOURCE) for notebook in notebooks] or [Path()]:
        subprocess.run(["quarto", "render", target], cwd=STAGE, check=True)
    shutil.copytree(STAGE / SITE.name, SITE, dirs_exist_ok=True)
    (SITE / PLOTLY_JS).write_text(get_plotlyjs(), "utf-8")
    for notebook in NOTEBOOKS:
        rendered = STAGE / SITE.name / address(notebook)
        if rendered.exists():
            html = with_links(_with_mended_glyphs(rendered.read_text("utf-8")), notebook, course)
            (SITE / address(notebook)).write_text(html, "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="render only these again")
    arguments = parser.parse_args()
    if not shutil.which("quarto"):
        sys.exit(NO_QUARTO)
    build_site(arguments.notebooks)
