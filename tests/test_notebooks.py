import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from run_notebooks import NOTEBOOKS, ROOT, run_notebook


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: str(path.relative_to(ROOT / "nbs")))
def test_notebook_runs(path):
    run_notebook(path, quick=True)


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
