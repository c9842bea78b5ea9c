"""Run notebooks from top to bottom, each in a fresh Jupyter kernel."""

import argparse
import os
import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbdev.clean import clean_nb
from tqdm import tqdm

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS = sorted(path for path in ROOT.glob("nbs/**/*.ipynb") if ".ipynb_checkpoints" not in path.parts)
SLOW_DIRECTIVE = re.compile(r"^#\s*\|\s*slow\s*$", re.MULTILINE)


def run_notebook(path: Path, quick: bool = False, save: bool = False) -> None:
    """Execute one notebook. `quick` leaves out the full-size cells, marked `#| slow`."""
    notebook = nbformat.read(path, as_version=4)
    if quick:
        notebook.cells = [cell for cell in notebook.cells if not SLOW_DIRECTIVE.search(cell.source)]
    client = NotebookClient(
        notebook, record_timing=False, coalesce_streams=True, resources={"metadata": {"path": path.parent}}
    )
    client.execute(env=os.environ | {"TQDM_DISABLE": "1"})
    if save:
        for cell in notebook.cells:
            if cell.cell_type == "code":
                # Standard error holds progress bars and the paths of this machine.
                cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        clean_nb(notebook, allowed_cell_metadata_keys=["jupyter", "cellView"])  # These fold a cell
        nbformat.write(nbformat.from_dict(notebook), path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, default=NOTEBOOKS)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="leave out the cells marked slow")
    mode.add_argument("--save", action="store_true", help="store the outputs in the notebooks")
    arguments = parser.parse_args()
    for notebook_path in tqdm(arguments.notebooks, desc="notebooks", delay=1):
        run_notebook(notebook_path, arguments.quick, arguments.save)
