"""The stored tables are whole, and are those of today's classifier."""

import shutil
from pathlib import Path

import pandas as pd

import srm_nb
from benchmarks import _record, _stamps, constants


def test_no_stored_table_is_outdated():
    assert not _stamps.stale_tables(), (
        "the default classifier has changed: measure these again with `make bench`"
    )


def test_a_partial_run_and_changed_code_are_noticed(tmp_path, monkeypatch):
    for module in (_record, _stamps):
        monkeypatch.setattr(module, "RESULTS", tmp_path)
    monkeypatch.setattr(_record, "commit", lambda: "abc1234")
    whole = pd.DataFrame({"data": ["bundled", "mnist"], "error": [1.5, 2.25]})
    _record.record("accuracy", whole)
    _record.record("accuracy", whole[:1].assign(error=3.5))
    assert pd.read_csv(tmp_path / "accuracy.csv").equals(whole) and _stamps.stale_tables() == {}
    assert pd.read_csv(tmp_path / "accuracy.partial.csv")["error"].tolist() == [3.5]

    monkeypatch.setattr("srm_nb.kernels._patches._FAINT", 1.0)
    monkeypatch.setattr(_stamps, "_of_every_view", _stamps._of_every_view.__wrapped__)
    assert _stamps.stale_tables() == {"accuracy": "abc1234"}


def test_every_varied_constant_still_exists(tmp_path):
    for changes in *constants.CONSTANTS.values(), *constants.CHANGES.values():
        for module, name, *_ in changes:
            copy = Path(shutil.copy(Path(srm_nb.__file__).parent / f"{module}.py", tmp_path))
            constants._insert(copy, name, "inserted = True")
            assert "\ninserted = True" in copy.read_text("utf-8")
