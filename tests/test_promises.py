"""What is said without an audit, where the data are not as the training set was."""

import warnings

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from test_cli import run, table

from srm_nb import SRMClassifier, load_model, suggest
from srm_nb.app._report import summary


def test_a_promise_is_conditional_and_a_persons_label_is_kept(digits, tmp_path, capsys):
    images, labels = digits[0][::5], digits[1][::5].copy()
    labels[0] = 7
    np.savez(tmp_path / "train.npz", X=images, y=labels)
    np.savez(tmp_path / "eights.npz", X=digits[0][np.r_[1:2000:20, 1602:1800:5, 1603:1800:5]])
    model, listed, ranked = (tmp_path / name for name in ("model.npz", "suspects.csv", "ranking.csv"))
    options = "--out", model, "--suspects", listed, "--label-ranking", ranked, "--views=upright"
    assert run(capsys, "fit", tmp_path / "train.npz", *options)[2].count("Deleting hard pictures") == 2
    assert len(table(listed.read_text())) <= 3 and len(table(ranked.read_text())) == 400
    _, out, err = run(capsys, "predict", model, tmp_path / "train.npz", "--target-error=0.001")
    assert table(out)["prediction"].astype(int).tolist() == labels.tolist()
    _, _, err = run(capsys, "predict", model, tmp_path / "eights.npz", "--target-error=0.05")
    assert "are predicted as 8" in err and "If these pictures are like the training pictures" in err
    with pytest.warns(UserWarning, match="have a confidence under"):
        load_model(model).accept(
            digits[0][1::10] + np.random.default_rng(0).normal(0, 0.3, (200, 16, 16)), 0.05
        )


@pytest.mark.filterwarnings("ignore:The labelled images are harder")
def test_accept_is_useful_after_suggested_labels_and_guessing_is_for_the_pool(digits):
    pool, truth = (part[np.r_[0:2000:4, 1:200:2, 2:200:4]] for part in digits)
    rows, model = suggest(pool, 40), SRMClassifier(views="pixels")
    for _ in range(3):
        rows = np.append(rows, suggest(pool, 30, model.fit(pool[rows], truth[rows])))
    accepted = model.fit(pool[rows], truth[rows], unlabelled=pool).accept(pool, 0.05)
    assert accepted.mean() > 0.7 and np.mean((model.predict(pool) != truth)[accepted]) < 0.05
    assert model.baseline_error_ == pytest.approx(np.mean(np.delete(truth, rows) != 0), abs=0.03)
    assert "from always predicting 0" in summary(model)["Baseline"]


def test_blanks_and_speckle_are_neither_learnt_nor_accepted(digits):
    rng = np.random.default_rng(0)
    junk = np.concatenate([rng.normal(0, 0.01, (15, 16, 16)), 1.0 * (rng.random((15, 16, 16)) < 0.03)])
    pool = np.concatenate([junk, digits[0][1::5]])
    model = SRMClassifier().fit(digits[0][::40], digits[1][::40], unlabelled=pool)
    accepted = model.accept(pool, 0.2)
    assert model.pool_report_["row"].min() >= 30 and not accepted[:30].any() and accepted[30:].mean() > 0.5


def test_two_digits_in_one_box_are_refused(digits, tmp_path, capsys):
    images, rng = np.uint8(255 * digits[0]), np.random.default_rng(0)
    for row in range(0, 2000, 5):
        (folder := tmp_path / "train" / str(digits[1][row])).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.pad(images[row], 2 + row % 3)).save(folder / f"{row}.png")
    (tmp_path / "new").mkdir()
    for k, (row, other) in enumerate(5 * rng.permutation(400).reshape(200, 2) + 1):
        ink = np.hstack([images[row], images[other]]) if k < 20 else images[row]
        Image.fromarray(np.pad(ink, 3)).save(tmp_path / "new" / f"{k}.png")
    run(capsys, "fit", tmp_path / "train", "--out", tmp_path / "model.npz")
    passed = (
        table(run(capsys, "predict", tmp_path / "model.npz", tmp_path / "new", "--reject=0.9")[1])[
            "prediction"
        ]
        != ""
    )
    assert passed[:20].sum() <= 2 and passed[20:].mean() > 0.85


def test_repeats_and_unseen_pictures_each_have_their_error():
    kinds, rows = np.random.default_rng(0).random((12, 8, 8)), np.arange(120) % 12
    model = SRMClassifier().fit(kinds[rows], rows // 2)
    assert model.repeat_error_ == 0 and model.error_estimate_ > 0.3 and model.suspects_.empty
    assert summary(model)["Repeats"].startswith("0.0% error on exact repeats")


def test_copies_that_were_turned_far_are_held_out_together():
    def turned(count):  # Classes that vary as much as cursive script does
        fields = prototypes[np.arange(count) % 5] + 1.5 * rng.normal(size=(count, 20, 20))
        shapes = np.pad(ndimage.gaussian_filter(fields, (0, 1.5, 1.5)).clip(0), ((0, 0), (4, 4), (4, 4)))
        copies = [ndimage.rotate(shapes, angle, (1, 2), reshape=False, order=1) for angle in (-15, 0, 15)]
        return np.concatenate(copies), np.tile(np.arange(count) % 5, 3)

    prototypes = (rng := np.random.default_rng(0)).normal(size=(5, 20, 20))
    X, y = turned(50)
    model, told = SRMClassifier().fit(X, y), SRMClassifier().fit(X, y, groups=np.arange(150) % 50)
    assert model.error_estimate_ == pytest.approx(told.error_estimate_)
    with warnings.catch_warnings(action="ignore"):
        assert 0.05 < 1 - model.score(*turned(200)) < model.error_interval_[1]


def test_copies_that_only_the_chosen_kernel_sees_are_held_out_together(digits):
    images, labels = digits[0][::40], digits[1][::40]
    alone = SRMClassifier(symmetry="flips").fit(images, labels)
    twice = SRMClassifier(symmetry="flips").fit(np.concatenate([images, images[:, ::-1]]), np.tile(labels, 2))
    assert alone.error_estimate_ > 0.05 and twice.error_estimate_ == pytest.approx(
        alone.error_estimate_, rel=0.4
    )
