"""Groups, suspects, target errors and sorting from the command line."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from test_cli import run, table

from srm_nb import SRMClassifier, load_model
from srm_nb.app._report import report
from srm_nb.cli import main

NAMES = ["0", "=1+1", "2", "3"]


def draw(folder, digits, rows, subfolder):
    for row in rows:
        (path := folder / subfolder(row) / f"{row}.png").parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * digits[0][row])).save(path)


@pytest.fixture(scope="module")
def job(tmp_path_factory, digits):
    folder = tmp_path_factory.mktemp("job")
    draw(
        folder / "train",
        digits,
        range(0, 800, 4),
        lambda row: f"{NAMES[row // 200 + (row == 8)]}/writer{row // 4 % 10}",
    )
    draw(folder / "new", digits, range(1, 800, 20), lambda row: "")
    Image.new("L", (16, 16)).save(folder / "new/empty.png")
    options = [
        f"--out={folder}/model.npz",
        f"--report={folder}/report.html",
        f"--suspects={folder}/suspects.csv",
    ]
    assert main(["fit", f"{folder}/train", "--groups=subfolder", "--balanced", *options]) == 0
    return folder


def test_fit_names_groups_classes_and_suspects(job, capsys, tmp_path):
    model, page = load_model(job / "model.npz"), (job / "report.html").read_text("utf-8")
    assert model.class_weight == "balanced" and model.group_report_["examples"].tolist() == [20] * 10
    first = pd.read_csv(job / "suspects.csv", dtype=str).iloc[0]
    assert first[:3].tolist() == [str(job / "train/=1+1/writer2/8.png"), "'=1+1", "0"]
    assert all(text in page for text in ["<td>writer7</td><td>20</td>", "Known groups", "Baseline", "Recall"])
    _, out, _ = run(capsys, "fit", job / "train", "--out", tmp_path / "model.npz")
    assert (
        "Classes:         0, 2, 3, =1+1\n" in out
        and "Baseline:        74.5% error, from always predicting =1+1" in out
    )


def test_target_error_top_and_sorting(job, capsys, tmp_path):
    (tmp_path / "0").mkdir()
    (tmp_path / "0/1.png").write_bytes(b"mine")
    command = (
        "predict",
        job / "model.npz",
        job / "new",
        "--target-error=0.1",
        "--top=9",
        f"--sort-into={tmp_path}",
    )
    for _ in range(2):
        code, out, err = run(capsys, *command)
    found = table(out)
    assert code == 0 and list(found)[:5] == [
        "source",
        "prediction",
        "confidence",
        "prediction_2",
        "confidence_2",
    ]
    np.testing.assert_allclose(found.filter(like="confidence").sum(axis=1), 1, atol=1e-5)
    accepted = found["prediction"] != ""
    assert not accepted.iloc[-1] and accepted.sum() > 36 and f"Accepted {accepted.mean():.1%}" in err
    assert (tmp_path / "0/1.png").read_bytes() == b"mine" and (tmp_path / "_undecided/empty.png").exists()
    assert (tmp_path / "0/1 (2).png").read_bytes() == (job / "new/1.png").read_bytes()
    assert len(list(tmp_path.rglob("*.png"))) == 42 and len(list(job.glob("new/*"))) == 41


def test_a_target_out_of_reach_and_a_bad_place_to_sort(job, capsys):
    code, out, err = run(capsys, "predict", job / "model.npz", job / "new", "--target-error=0.001")
    assert code == 0 and set(table(out)["prediction"]) == {""} and "out of reach" in err
    code, out, err = run(capsys, "predict", job / "model.npz", job / "new", "--sort-into", job / "new/sorted")
    assert (code, out) == (1, "") and "would be read again" in err


@pytest.mark.filterwarnings("ignore:Most classes")
@pytest.mark.parametrize("each", [1, 2])
def test_the_report_stays_short_with_many_classes(each):
    X, y = np.random.default_rng(0).normal(size=(300 * each, 4, 4)), np.arange(300 * each) // each
    page = report(SRMClassifier(local=False, beta=0, order=2).fit(X, y), X, list(map(str, y)), "many")
    assert "76, and 223 more" in page and len(page) < 600_000 and "nan%" not in page
    assert ("cannot be estimated" if each == 1 else "The next 285") in page


def test_single_pictures_are_judged_as_one_batch(job, digits, capsys, tmp_path):
    draw(tmp_path, digits, range(1400, 2000, 30), lambda row: "")
    code, out, err = run(capsys, "predict", job / "model.npz", *tmp_path.glob("*.png"), "--reject=0.9")
    assert (
        code == 0
        and err.count("unlike the training images") == 1
        and np.mean(table(out)["prediction"] != "") < 0.2
    )
