"""What a reader takes away from the site: each page as a notebook, and the wheel that it installs."""

import os
import subprocess
import sys
from pathlib import Path

import nbformat

from book_pages import FOLDED, INSTALL, NO_ADDRESS
from run_notebooks import ROOT
from srm_nb import __version__

# A folder of the site. Colab opens only what is in a repository, so the workflow also pushes it to a branch.
DOWNLOADS = "notebooks"
WHEEL = f"srm_nb-{__version__}-py3-none-any.whl"


def site_address() -> str | None:
    """Only the host knows where the site will stand."""
    if address := os.environ.get("SITE_URL"):
        return address.rstrip("/")
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        owner, name = repository.split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"
    return None


def colab_address(page: Path) -> str | None:
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        return f"https://colab.research.google.com/github/{repository}/blob/{DOWNLOADS}/{page.as_posix()}"
    return None


def build_wheel(folder: Path) -> Path:
    """It is made from a source archive, so that nothing of an earlier build gets in."""
    command = [sys.executable, "-m", "build", "--quiet", "--no-isolation", "--outdir", str(folder), str(ROOT)]
    subprocess.run(command, check=True)
    (folder / f"srm_nb-{__version__}.tar.gz").unlink()
    return folder / WHEEL


def write_download(source: Path, target: Path) -> None:
    """Copy a notebook, and tell its install cell where the site's wheel is."""
    notebook = nbformat.read(source, as_version=4)
    if notebook.cells[1].source != INSTALL:  # The front page, and the internals
        notebook.cells.insert(1, nbformat.v4.new_code_cell(INSTALL, metadata=FOLDED))
    if address := site_address():
        notebook.cells[1].source = INSTALL.replace(NO_ADDRESS, f'wheels = ["{address}/{WHEEL}"]')
    target.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, target)
