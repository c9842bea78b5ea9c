import ast
import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import nbformat
import pytest
from notebook_process import run_in_process

from run_notebooks import NOTEBOOKS, ROOT


@pytest.fixture
def server_environment(monkeypatch):
    # Python's fork server ignores the parent's sys.path when it preloads.
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("PRELOAD_COMPILED", "1")
    monkeypatch.setenv("TQDM_DISABLE", "1")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: str(path.relative_to(ROOT / "nbs")))
def test_notebook_runs(path, server_environment):
    run_in_process(path)


@pytest.mark.parametrize(
    "source", ["assert 1 == 2", "np.zeros(1)", "def (", "import matplotlib.pyplot as p; p.title('$^^$')"]
)
def test_a_broken_cell_fails_its_notebook(tmp_path, source, server_environment):
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), tmp_path / "a.ipynb")
    with pytest.raises(RuntimeError):
        run_in_process(tmp_path / "a.ipynb")


def test_a_notebook_that_hangs_is_stopped(tmp_path, server_environment):
    cell = nbformat.v4.new_code_cell("import time; time.sleep(600)")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "a.ipynb")
    with pytest.raises(TimeoutError):
        run_in_process(tmp_path / "a.ipynb", seconds=0.1)


def test_macos_is_never_forked(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("multiprocessing.get_context", sys.exit)
    with pytest.raises(SystemExit, match="spawn"):
        run_in_process(NOTEBOOKS[0])


LAYERS = [
    "engine",
    "pictures",
    "kernels",
    "capacity",
    "trust",
    "labelling",
    "srm",
    "regions",
    "stepwise",
    "io",
    "piles",
]


def imports(path):
    """The package's modules that a file imports anywhere, even late or for types alone."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            if (parts := (*start, *filter(None, (node.module or "").split("."))))[0] == "srm_nb":
                yield parts[1:]
                if len(parts) == 2:  # As in `from . import _files`
                    yield from ((parts[1], alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_from_those_before_it(layer):
    allowed = {layer, "_style", *(["engine"] if layer == "stepwise" else LAYERS[: LAYERS.index(layer)])}
    paths = list(ROOT.glob(f"srm_nb/{layer}/_[a-z]*.py"))
    assert paths
    for path in paths:
        assert {module[0] for module in imports(path) if module} <= allowed, path.name


def test_no_imports_go_in_a_circle():
    package = ROOT / "srm_nb"
    graph = {
        path.relative_to(package).with_suffix("").parts: set(imports(path)) for path in package.rglob("*.py")
    }
    order = list(TopologicalSorter(graph).static_order())  # Raises on a circle
    assert order.index(("srm", "_fitted")) < order.index(("srm", "_classifier"))


def modules(root):
    return {str(path.relative_to(root)): path.read_text("utf-8") for path in root.glob("srm_nb/**/*.py")}


def test_export_is_in_step(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs", symlinks=True)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for handwritten in ROOT.glob("srm_nb/**/__init__.py"):
        copy = tmp_path / handwritten.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(handwritten, copy)
    subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=tmp_path, check=True)
    assert modules(ROOT) == modules(tmp_path), "run `make export`"
