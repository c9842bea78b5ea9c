"""The form that lets a page run by itself in plain Jupyter, and the order of the course."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import yaml

from run_notebooks import ROOT

SOURCE = ROOT / "nbs"
(COURSE,) = SOURCE.glob("guide/*_course.ipynb")
LINK = re.compile(r"\]\(([\w./]+\.ipynb)(?:#[^)]*)?\)")
SOLUTION = re.compile(r"^<details>\n<summary>Solution</summary>\n\n(.+?)\n\n</details>$", re.M | re.S)
SOLUTION_CODE = "# Solution in code\n"
# JupyterLab reads the first key and shows the cell's first line. Colab reads the second.
FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}
NO_ADDRESS = "wheels = []  # The site's copy of this page has an address here"
INSTALL = f"""\
# Install what is missing: from the clone, from a wheel in this folder, or from the site
import site
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

if not all(map(find_spec, ["srm_nb", "cv2", "distributed", "fastcore", "flask", "plotly", "pytest"])):
    {NO_ADDRESS}
    wheels += [wheel.resolve().as_uri() for wheel in sorted(Path().glob("srm_nb-*.whl"))]
    in_clone = Path("../../srm_nb/__init__.py").exists()
    if not in_clone and not wheels:
        raise ImportError('Put the wheel from the site in this folder, or in a clone: pip install ".[book]"')
    source = "--editable=../..[book]" if in_clone else f"srm-nb[book] @ {{wheels[-1]}}"
    pip = subprocess.run([sys.executable, "-m", "pip", "install", source], capture_output=True, text=True)
    if pip.returncode:
        raise ImportError(pip.stderr)
    site.main()  # Finds what pip has added to the path"""


@dataclass(frozen=True)
class Lecture:
    number: int
    question: str
    readings: list[Path]
    shown: list[Path]


def linked(text: str, notebook: Path) -> list[Path]:
    """The notebooks that `text`, which stands in `notebook`, links to."""
    return [(notebook.parent / link).resolve() for link in LINK.findall(text)]


def prose(notebook: Path) -> str:
    cells = nbformat.read(notebook, as_version=4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def lectures() -> list[Lecture]:
    """The table on the course's page is the only list of them."""
    rows = re.findall(r"^\| (\d+) \| (.*) \| (.*) \| (.*) \|$", prose(COURSE), re.MULTILINE)
    return [
        Lecture(int(number), question, linked(read, COURSE), linked(show, COURSE))
        for number, question, read, show in rows
    ]


def _pages_in(entries: list[Any]) -> Iterator[Path]:
    for entry in entries:
        if isinstance(entry, str):
            yield SOURCE / entry
        else:
            yield from _pages_in(entry["contents"])


def standalone_pages() -> list[Path]:
    """The manual, the course and the experiments. The extra `book` is enough for each."""
    sidebar = yaml.safe_load((ROOT / "_quarto.yml").read_text("utf-8"))["website"]["sidebar"]["contents"]
    _front_page, *parts, _internals = sidebar
    return list(_pages_in(parts))
