"""What differs on Windows, on macOS and in containers, simulated; and files that must not be lost."""

import errno
import os
import shutil
import subprocess
import sys
import threading
from configparser import ConfigParser
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from packaging.requirements import Requirement
from PIL import Image
from threadpoolctl import ThreadpoolController

from run_notebooks import ROOT
from srm_nb import SRMClassifier, load_model, save_model
from srm_nb.cli import main
from srm_nb.engine import _blocks, _budget
from srm_nb.stepwise import ToyModel, regimes


@pytest.fixture(scope="module")
def job(tmp_path_factory, digits):
    """A model and its report, from another process that has a notebook's back end and Windows' code page."""
    folder = tmp_path_factory.mktemp("job")
    for k in range(0, 400, 20):
        (place := folder / "train" / "あい"[digits[1][k]]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * digits[0][k])).save(place / f"{k}.png")
    command(folder, "fit", "train", "--out", "model.npz", "--report", "report.html")
    return folder


def command(folder, *arguments):
    foreign = {"PYTHONIOENCODING": "cp1252", "MPLBACKEND": "module://not_installed", "PYTHONPATH": str(ROOT)}
    program = [sys.executable, "-c", "import sys, srm_nb.cli; sys.exit(srm_nb.cli.main())", *arguments]
    done = subprocess.run(program, cwd=folder, env=os.environ | foreign, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("utf-8")


def test_wildcards_and_the_code_page(job):
    rows = command(job, "predict", "model.npz", "train/*/2?0.png").splitlines()[1:]
    assert [row.split(",")[1] for row in rows] == ["い"] * 5


def test_only_a_model_or_a_report_is_replaced(job, monkeypatch, capsys):
    monkeypatch.chdir(job)
    np.savez("data.npz", X=np.eye(4))
    Path("page.html").write_text("<!doctype html><title>Mine</title>")
    for option, name in [
        ("--out", "train/あ/0.png"),
        ("--out", "data.npz"),
        ("--out", "report.html"),
        ("--report", "page.html"),
        ("--report", "model.npz"),
    ]:
        before = Path(name).read_bytes()
        assert main(["fit", "train", "--out", "new.npz", option, name]) == 1
        assert "is not overwritten" in capsys.readouterr().err and Path(name).read_bytes() == before
    assert main(["fit", "train", "--out", "model.npz", "--report", "report.html"]) == 0


def test_a_full_disk_is_named_and_drafts_do_not_pile_up(job, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    model, path = load_model(job / "model.npz"), tmp_path / "model.npz"
    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*model\.npz"):
        patch.setattr(os, "fsync", full)
        patch.setattr(Path, "unlink", lambda *_, **__: None)  # As if killed before it could tidy up
        save_model(model, path)
    assert len(list(tmp_path.glob(".*.part"))) == 1
    (mine := tmp_path / ".download.part").touch()
    save_model(model, path)
    assert set(tmp_path.iterdir()) == {path, mine}


def test_a_blas_that_cannot_be_seen_still_gets_the_cores(monkeypatch):
    monkeypatch.setattr(_blocks, "blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    pair = threading.Barrier(2, timeout=30)
    assert sorted(_blocks.side_by_side(lambda _: pair.wait(), range(4), 1)) == [0, 0, 1, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert set(_blocks.side_by_side(lambda _: threading.get_ident(), range(4), 1)) == {threading.get_ident()}


class LimitsOfEachThread(threading.local):
    threads = 2

    def info(self):
        return [{"num_threads": self.threads}]

    def limit(self, limits):
        @contextmanager
        def restoring(before):
            yield
            self.threads = before

        before, self.threads = self.threads, limits
        return restoring(before)


def test_each_worker_lowers_a_limit_that_is_its_own(monkeypatch):
    library = LimitsOfEachThread()
    monkeypatch.setattr(_blocks, "blas", lambda: library)
    assert list(_blocks.side_by_side(lambda _: library.threads, range(4), 1)) == [1] * 4
    assert library.threads == 2


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_container_is_held_to_its_own_memory(tmp_path, file):
    (path := tmp_path / "sys/fs/cgroup" / file).parent.mkdir(parents=True)
    path.write_text("123456\n")
    assert _budget.memory_limit(tmp_path) == 123456


def test_a_fit_is_held_to_the_real_memory(monkeypatch, digits):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=10**6))
    with pytest.raises(ValueError, match="kernel matrix"):
        SRMClassifier().fit(digits[0][::4], digits[1][::4])


@pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="needs make")
def test_make_refuses_an_old_python_and_then_recovers(tmp_path):
    def make(python):
        arguments = ["make", "-f", ROOT / "Makefile", ".venv/made", f"PYTHON={python}"]
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)

    (old := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    old.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "import sys; sys.version_info = (3, 9); $2"\n')
    (new := tmp_path / "new").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@" --without-pip\n')
    for script in (old, new):
        script.chmod(0o755)
    assert "needs Python 3.11 or later, not 3.9" in make(old).stderr
    assert make(new).returncode == 0 and (tmp_path / ".venv/pyvenv.cfg").exists()


@pytest.mark.parametrize(
    ("platform", "machine", "allowed"),
    [("darwin", "x86_64", False), ("darwin", "arm64", True), ("linux", "x86_64", True)],
)
def test_intel_macs_get_a_numba_that_has_wheels(platform, machine, allowed):
    (config := ConfigParser()).read(ROOT / "settings.ini", "utf-8")
    system = {"sys_platform": platform, "platform_machine": machine}
    wanted = [r for r in map(Requirement, config.defaults()["requirements"].split()) if r.name == "numba"]
    assert all("0.63" in r.specifier for r in wanted if not r.marker or r.marker.evaluate(system)) == allowed


def test_the_site_needs_no_symlink(tmp_path, monkeypatch):
    import build_site

    (tmp_path / "nbs").mkdir()
    (tmp_path / "nbs/_quarto.yml").write_text("../_quarto.yml")
    for name, value in {"SOURCE": "nbs", "STAGE": "stage", "SITE": "site"}.items():
        monkeypatch.setattr(build_site, name, tmp_path / value)
    monkeypatch.setattr(build_site, "NOTEBOOKS", [])
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: sys.exit("Quarto would start here"))
    with pytest.raises(SystemExit):
        build_site.build_site([])
    assert (tmp_path / "stage/_quarto.yml").read_bytes() == (ROOT / "_quarto.yml").read_bytes()


def test_limits_that_underflow_are_refused():
    with pytest.raises(ValueError, match="at least 1e-300"):
        regimes(ToyModel(1e-200, 1e-200))
