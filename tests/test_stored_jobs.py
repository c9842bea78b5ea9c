"""The jobs and audits that earlier releases stored open whole, and go on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from srm_nb import Audit, load_digits
from srm_nb.app._job import Job

FIXTURES = Path(__file__).parent / "jobs"
pytestmark = pytest.mark.filterwarnings("ignore:1 labelled pictures are missing")


def stored(name, tmp_path, order=slice(None)):
    pictures = np.uint8(255 * load_digits()[0][:600:2])
    pictures[::60] = np.arange(5)[:, None, None]
    (folder := tmp_path / "pictures").mkdir()
    for row, picture in enumerate(pictures[order]):
        Image.fromarray(picture).save(folder / f"{row}.png")
    (folder / "299.png").rename(tmp_path / "299.png")
    shutil.unpack_archive(FIXTURES / f"{name}.zip", tmp_path / "job")
    return folder, tmp_path / "job", json.loads((FIXTURES / f"{name}.json").read_text())


def assert_as_it_was(audit, expected):
    assert audit.proved_error == pytest.approx(expected["proved_error"])
    assert audit.pending.tolist() == expected["pending"] and audit.labels.tolist() == expected["all_labels"]
    assert np.flatnonzero(audit.covered).tolist() == expected["covered"]


@pytest.mark.parametrize("name", ["format-1-labelling", "format-1-auditing"])
def test_a_job_of_format_1_opens_whole_and_again(name, tmp_path):
    folder, out, expected = stored(name, tmp_path)
    model = (out / "model.npz").read_bytes() if "auditing" in name else None
    for _ in range(2):
        job = Job(folder, out)
        pile, rows = job.pile, np.flatnonzero(job.pile.checked)
        assert {job.source.names[row]: pile.guesses([row])[0] for row in rows} == expected["labels"]
        assert pile.classes == expected["classes"] and pile.answers.state.confirmed == {job.source.keys[1]}
        assert [[told, *figures] for told, figures in pile.rounds.estimates.items()] == expected["history"]
        if model:
            assert_as_it_was(pile.audit, expected)
            assert (out / "model.npz").read_bytes() == model and (out / "report.html").exists()
    (tmp_path / "299.png").rename(folder / "299.png")
    with pytest.warns(UserWarning, match="1 labels imported|audit has ended"):
        assert Job(folder, out).pile.guesses([299]).tolist() == ["é"]
    assert pd.read_csv(out / "labels.csv").file.iloc[-1] == "299.png"


def test_an_audit_of_format_1_does_not_pass_to_other_pictures_of_the_same_names(tmp_path):
    folder, out, _ = stored("format-1-auditing", tmp_path, slice(None, None, -1))
    with pytest.warns(UserWarning, match="audit has ended|missing"):
        assert Job(folder, out).pile.audit is None
    assert not (out / "proof.txt").exists() and (out / "earlier" / "1" / "proof.txt").exists()


def test_a_saved_audit_of_format_1_goes_on(tmp_path):
    audit, truth = Audit.load(FIXTURES / "audit-format-1.npz"), load_digits()[1][1::2]
    expected = json.loads((FIXTURES / "audit-format-1.json").read_text())
    audit.save(tmp_path / "again.npz")
    for each in audit, Audit.load(tmp_path / "again.npz"):
        assert_as_it_was(each, expected)
        assert np.flatnonzero(each.checked).tolist() == expected["checked"]
    while not audit.done:
        audit.tell(rows := audit.ask(), truth[rows])
    assert audit.reached and np.mean((audit.labels != truth)[audit.accepted]) <= 0.05
