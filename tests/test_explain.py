"""Influences against real refits, maps on planted marks, and the page of reasons."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.linear_model import Ridge

from benchmarks.explanations import KERNELS, planted
from srm_nb import SRMClassifier, load_digits, load_model, save_model
from srm_nb.cli import main
from srm_nb.srm._classifier import fitted_of
from srm_nb.srm._explaining import explain

DIGITS, LABELS = load_digits()
pytestmark = pytest.mark.filterwarnings("ignore:The best", "ignore:There are too few groups")


def refits(model, X, y, weights, new):
    """From the rows that are left out to the outputs, by scikit-learn at the same kernel and decay."""
    kernel = fitted_of(model).sample.features.against(fitted_of(model).preparation([*X, new]))
    values, vectors = np.linalg.eigh(kernel.gram())
    features = vectors * np.sqrt(np.maximum(values, 0))
    variance = np.trace(np.cov(features[:-1].T, aweights=weights, bias=True))
    ridge = Ridge(max(model.best_params_["gamma"], 1e-8) * variance * weights.sum())
    targets = 2.0 * (y[:, None] == model.classes_) - 1

    def outputs(gone):
        kept = np.delete(np.arange(len(X)), gone)
        return ridge.fit(features[kept], targets[kept], weights[kept]).predict(features[-1:])[0]

    return outputs


@settings(max_examples=10)
@given(
    st.integers(0, 99), st.sampled_from(["upright", "pixels * units", "polynomial(order=1)"]), st.booleans()
)
def test_influences_are_those_of_refits(seed, views, is_given):
    rng = np.random.default_rng(seed)
    rows, weights = rng.permutation(600)[:25], rng.uniform(0.5, 2, 24)
    X, y, new = DIGITS[rows[1:]], LABELS[rows[1:]], DIGITS[rows[0]]
    model = SRMClassifier(views=views, gamma=0.01 if is_given else "auto").fit(X, y, weights)
    why, outputs = model.explain(new), refits(model, X, y, weights, new)
    column = list(model.classes_).index(why.prediction)
    falls = [outputs([])[column] - outputs([row])[column] for row in why.examples["row"]]
    np.testing.assert_allclose(why.examples["influence"], falls, atol=1e-6)
    assert list(why.examples["label"]) == list(y[why.examples["row"]]) and len(falls) == 24
    assert why.examples["influence"].abs().is_monotonic_decreasing
    assert why.prediction == model.predict([new])[0]


def test_a_training_picture_is_held_out_with_its_group():
    X, y = DIGITS[::25], LABELS[::25]
    model = SRMClassifier(views="upright").fit(X, y, groups=np.arange(80) % 4)
    why = explain(fitted_of(model), X[9], row=9)
    assert why.output == pytest.approx(model.loo_decision_function_[9].max())
    assert set(why.examples.query("influence == 0")["row"]) == set(range(1, 80, 4))


@pytest.mark.parametrize("kernel", ["linear", "whole", "colour", "scattering", "a function"])
def test_the_peak_lies_on_the_planted_mark(kernel):
    (X, y, _), (new, _, masks) = planted(40, 0), planted(4, 1)
    model = SRMClassifier(**KERNELS[kernel]).fit(X, y)
    assert all(mask.flat[model.explain(each).map.argmax()] for each, mask in zip(new, masks, strict=True))


@pytest.mark.parametrize("shape", [(40, 90), (1100, 1300)])
def test_the_map_is_in_the_coordinates_of_the_given_picture(shape):
    model = SRMClassifier(crop=True, views="upright").fit(DIGITS[::20], LABELS[::20])
    scale, page = shape[0] // 40, np.zeros(shape)
    page[-16 * scale :, -16 * scale :] = np.kron(DIGITS[601], np.ones((scale, scale)))
    why = model.explain(page)
    assert why.prediction == 3 and why.map.shape == shape and page.flat[why.map.argmax()]


def test_a_saved_model_explains_alike_and_an_old_one_says_why_not(tmp_path):
    model = SRMClassifier(views="pixels").fit(DIGITS[::40], LABELS[::40])
    save_model(model, tmp_path / "model.npz")
    assert (
        load_model(tmp_path / "model.npz")
        .explain(DIGITS[1])
        .examples.equals(model.explain(DIGITS[1]).examples)
    )
    with pytest.warns(UserWarning, match="saved by an earlier release"):
        why = load_model(Path(__file__).parent / "models/format-3.npz").explain(DIGITS[1])
    assert why.examples.empty and why.map.any()
    for bad, cause in (np.full((16, 16), np.nan), "finite"), (DIGITS[0][:9], "9x16"), (DIGITS[:2], "shape"):
        with pytest.raises(ValueError, match=cause):
            model.explain(bad)


def test_the_page_finds_training_pictures_by_their_content(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for row in range(0, 600, 25):
        (folder := Path("scans", f"&{LABELS[row]}")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * DIGITS[row])).save(folder / f"{row}.png")
    assert main(["fit", "scans", "--views", "pixels", "--out", "model.npz"]) == 0
    shutil.copy("scans/&1/200.png", "new.png")
    Path("scans/&1/200.png").rename("scans/&0/moved.png")
    Path("scans/&2/400.png").unlink()
    command = ["explain", "model.npz", "new.png", "--training", str(tmp_path / "scans"), "--out"]
    assert main([*command, "why.html"]) == main([*command, "why.html"]) == 0
    page = Path("why.html").read_text("utf-8")
    assert re.search(r"For the prediction.*?<figcaption>(.*?)<", page, re.S)[1].endswith(
        "“&amp;1” scans/&amp;0/moved.png"
    )
    assert "holds only 23 of the 24" in page and str(tmp_path) not in page
    assert page.count('src="') == page.count('src="data:')
    assert main([*command, "scans/&0/0.png"]) == 1 and "is not overwritten" in capsys.readouterr().err
