"""Run a notebook in a process of its own, without the seconds that a Jupyter kernel takes to start.

Where that is safe, each is forked from a server that has imported this module and the slow libraries.
"""

import multiprocessing
import os
import sys
import warnings

import matplotlib
import matplotlib.pyplot as plt
import nbformat
from IPython.core.interactiveshell import InteractiveShell
from joblib.externals.loky import get_reusable_executor

from run_notebooks import SLOW_DIRECTIVE
from srm_nb import SRMClassifier, certify, load_digits, load_model, plots  # noqa: F401

matplotlib.use("Agg")


def _run_cells(path, errors):
    os.chdir(path.parent)
    shell = InteractiveShell.instance(colors="nocolor")
    shell.history_manager.enabled = False
    # Jupyter's own back end draws and closes the figures after each cell.
    shell.enable_matplotlib = lambda *_: None
    try:
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "code" and not SLOW_DIRECTIVE.search(cell.source):
                if not (result := shell.run_cell(cell.source)).success:
                    errors.put(
                        f"{result.error_before_exec or result.error_in_exec!r:.2000} in\n{cell.source[:2000]}"
                    )
                    return
                for number in plt.get_fignums():
                    plt.figure(number).canvas.draw()
                plt.close("all")
    finally:
        get_reusable_executor(reuse=True).shutdown()


def can_fork():
    """macOS has a fork, but its Accelerate does not survive one after a first call."""
    return sys.platform != "darwin" and "fork" in multiprocessing.get_all_start_methods()


def run_in_process(path, seconds=600):
    """Raises if a cell does, or if the notebook takes longer."""
    context = multiprocessing.get_context("forkserver" if can_fork() else "spawn")
    if can_fork():
        context.set_forkserver_preload([__name__])
    errors = context.SimpleQueue()
    process = context.Process(target=_run_cells, args=(path, errors))
    process.start()
    process.join(seconds)
    if process.is_alive():
        process.kill()
        raise TimeoutError(f"{path.name} is still running after {seconds} s")
    if not errors.empty() or process.exitcode:
        raise RuntimeError(f"exit code {process.exitcode}" if errors.empty() else errors.get())


if "PRELOAD_COMPILED" in os.environ:  # The server loads the compiled loops once for all notebooks.
    with warnings.catch_warnings(action="ignore"):
        SRMClassifier().fit(*(part[::50] for part in load_digits()))
