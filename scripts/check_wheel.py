"""Run pages as a reader does: each in an empty folder, with nothing but Jupyter's kernel and the wheel.

The first page's own cell installs the wheel with the extra `book`. Cells marked slow are left out.
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from book_pages import SOURCE, standalone_pages
from run_notebooks import NOTEBOOKS, SLOW_DIRECTIVE
from site_downloads import build_wheel

# Between them they need compiled loops, pytest, fastcore, Plotly and a stored table.
SAMPLE = ["pictures/*_smoothing", "stepwise/*_model", "modern/*_explore_double_descent", "guide/*_papers"]
COPY = "from pathlib import Path; from srm_nb._book import copy_pages; copy_pages(Path('course'))"


def _run(command: list[str | Path], folder: Path) -> bool:
    # PYTHONPATH could lead to the clone. Most of what is installed is never imported, so pip compiles none.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PIP_COMPILE"] = "false"
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr[-3000:])
    return done.returncode == 0


def failures(pages: list[Path], scratch: Path) -> list[str]:
    venv.create(scratch / "venv", with_pip=True)
    programs = scratch / "venv" / "bin"
    if not _run([programs / "pip", "install", "ipykernel", "nbclient"], scratch):
        return ["Jupyter's kernel cannot be installed"]
    failed = []
    for number, page in enumerate(pages):
        folder = scratch / f"page-{number}"
        folder.mkdir()
        if number == 0:
            build_wheel(folder)
        notebook = nbformat.read(page, as_version=4)
        notebook.cells = [cell for cell in notebook.cells if not SLOW_DIRECTIVE.search(cell.source)]
        nbformat.write(notebook, folder / page.name)
        runs = _run([programs / "jupyter-execute", page.name], folder)
        print(page.relative_to(SOURCE), "runs" if runs else "FAILS", flush=True)
        if not runs:
            failed.append(f"{page.relative_to(SOURCE)} fails")
    _run([programs / "python", "-c", COPY], scratch)
    if len(list(scratch.glob("course/**/*.ipynb"))) != len(NOTEBOOKS):
        failed.append("the wheel does not hold every page")
    if not shutil.which("jupyter-lab", path=programs):
        failed.append("the extra does not install JupyterLab")
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="the whole manual, course and experiments")
    sample = [page for pattern in SAMPLE for page in SOURCE.glob(f"{pattern}.ipynb")]
    assert len(sample) == len(SAMPLE), "a page of the sample has another name"
    chosen = standalone_pages() if parser.parse_args().all else sample
    with TemporaryDirectory() as scratch_folder:
        sys.exit("\n".join(failures(chosen, Path(scratch_folder))) or 0)
