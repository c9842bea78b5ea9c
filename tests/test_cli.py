import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from srm_nb import SRMClassifier, load_model, read_dataset, save_model
from srm_nb.cli import main

NAMES = np.array(["007", "=1+1", "<i>$é^$"])


def write_pictures(folder, images, subfolders, sizes):
    for k, (image, subfolder, size) in enumerate(zip(images, subfolders, sizes, strict=True)):
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
        sheet = np.pad(np.kron(image, np.ones((size, size))), ((3, 9), (4 * size, 5)))
        Image.fromarray((255 - 255 * sheet).astype(np.uint8)).save(folder / subfolder / f"{k}.png")


@pytest.fixture(scope="module")
def job(tmp_path_factory, digits):
    """A model fitted on pictures of mixed sizes, with one wrong label, and new pictures of a single size."""
    folder = tmp_path_factory.mktemp("job")
    images, labels = (part[:600:10] for part in digits)
    write_pictures(folder / "train", images, NAMES[np.r_[1, labels[1:]]], 1 + np.arange(60) % 3)
    images, labels = (part[5:600:50] for part in digits)
    write_pictures(folder / "new", images, NAMES[labels], [4] * 12)
    assert (
        main(["fit", f"{folder}/train", f"--out={folder}/model.npz", f"--report={folder}/report.html"]) == 0
    )
    return folder


def run(capsys, *arguments):
    code = main([str(argument) for argument in arguments])
    return code, *capsys.readouterr()


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"prediction": str}, keep_default_na=False)


def in_new_process(*arguments, then="pass"):
    code = f"import sys\nfrom srm_nb.cli import main\ntry: sys.exit(main())\nfinally: {then}"
    command = [sys.executable, "-X", "utf8", "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def test_three_calls_and_three_commands_agree(job, tmp_path):
    train, new = read_dataset(job / "train"), read_dataset(job / "new")
    model, images, labels = SRMClassifier().fit(train.images, train.labels), new.images, new.labels
    save_model(model, tmp_path / "model.npz")
    assert images.shape[1:] != model.image_shape_ and model.score(images, labels) == 1
    np.testing.assert_allclose(
        load_model(job / "model.npz").predict_proba(images), model.predict_proba(images)
    )

    found = table(in_new_process("predict", tmp_path / "model.npz", job / "new"))
    assert found["prediction"].tolist() == ["007"] * 4 + ["<i>$é^$"] * 4 + ["'=1+1"] * 4
    assert found["source"][0] == str(job / "new/007/0.png")
    np.testing.assert_allclose(found["confidence"], model.predict_proba(images).max(axis=1), atol=1e-6)


def test_single_pictures_and_rejection(job, capsys):
    Image.new("L", (50, 30), 255).save(job / "blank.png")
    code, out, err = run(
        capsys, "predict", job / "model.npz", job / "new/007/3.png", job / "blank.png", "--reject", "0.85"
    )
    assert code == 0 and table(out)["prediction"].tolist() == ["007", ""] and "Rejected 1 of 2" in err
    assert f"no ink in {job / 'blank.png'}" in err


def test_the_report_is_one_page_of_text(job):
    page = (job / "report.html").read_text("utf-8")
    assert f"{load_model(job / 'model.npz').error_estimate_:.1%} (95% interval" in page
    assert "0.png</span></td><td>=1+1</td><td>007</td>" in page
    assert "<i>" not in page and page.count("src=") == page.count('src="data:') >= 4


def test_tables_with_and_without_labels(tmp_path, digits, capsys):
    images, labels = (part[:400:5] for part in digits)
    rows = pd.DataFrame(images[:, :, :15].reshape(80, -1))
    rows.assign(label=labels)[::2].to_csv(tmp_path / "train.csv")
    rows.assign(label=np.r_[0, 7, labels[2:]])[1::2].to_csv(tmp_path / "test.csv", index=False, header=False)
    test = tmp_path / "test.csv", "--label=last"
    rows[1:2].assign(id="first").to_csv(tmp_path / "new.csv", index=False)
    model = tmp_path / "model.npz"
    assert run(capsys, "fit", tmp_path / "train.csv", "--out", model, "--image-shape", "16x15")[0] == 0
    assert table(run(capsys, "predict", model, tmp_path / "new.csv")[1]).to_numpy()[0, :2].tolist() == [
        "first",
        "0",
    ]
    assert table(run(capsys, "predict", model, *test)[1])["source"][2].endswith("test.csv:3")
    _, out, err = run(capsys, "evaluate", model, *test)
    assert "1 of 40 images" in out and "2.5% (95% interval 0.4% to 12.9%)" in out and "no class '7'" in err
    Image.new("L", (50, 30)).save(tmp_path / "other.png")
    assert "is 30x50 pixels, where 16x15" in run(capsys, "predict", model, tmp_path / "other.png")[2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit missing --out m.npz", "missing: No such file"),
        ("fit new/007 --out m.npz", "has no labels"),
        ("fit train --out missing/m.npz", "does not exist"),
        ("fit train --out m.npz --report m.npz", "named twice"),
        ("fit model.npz --out m.npz", "model.npz"),
        ("predict report.html new", "not a model file"),
        ("predict model.npz new report.html", "report.html"),
        ("reproduce stepwise --data train", "is for guyon"),
    ],
)
def test_bad_input_is_one_line(job, capsys, monkeypatch, command, message):
    monkeypatch.chdir(job)
    code, out, err = run(capsys, *command.split())
    assert (code, out, err.count("\n")) == (1, "", 1) and message in err


def test_a_bad_argument_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["predict", "m.npz", "new", "--reject", "90"])
    assert capsys.readouterr().err.count("\n") == 1


def test_help_imports_nothing_heavy():
    assert "--report" in in_new_process("fit", "--help", then="assert 'numpy' not in sys.modules")


def test_predicting_pictures_imports_no_slow_library(job):
    check = "assert not {'sklearn', 'pandas', 'matplotlib'} & set(sys.modules)"
    assert "007" in in_new_process("predict", job / "model.npz", job / "new/007/0.png", then=check)


def test_reproduce_hands_ones_own_images_to_the_paper(job, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr("srm_nb.experiments._guyon.reproduce", lambda *arguments: calls.append(arguments))
    assert main(["reproduce", "guyon", f"--data={job}/train", f"--out={tmp_path}/a/b"]) == 0
    [(out, (images, labels))] = calls
    assert out.is_dir() and images.shape == (60, 28, 28) and set(labels) == set(NAMES)
