"""Photographs, colour, blends of views and the user's own features, as users meet them."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import KernelCenterer

from srm_nb import SRMClassifier, load_digits, load_model, read_dataset, save_model
from srm_nb.capacity._examples import distinct_examples
from srm_nb.cli import main
from srm_nb.kernels._patches import Patches, plain_patch_kernel
from srm_nb.kernels._views import NAMED
from srm_nb.pictures._paper import tidy
from srm_nb.srm._candidates import Given
from srm_nb.srm._classifier import fitted_of
from srm_nb.srm._training import prepared_for

DIGITS, LABELS = load_digits()
TRAIN, TEST = np.s_[::20], np.s_[3::20]
pytestmark = pytest.mark.filterwarnings("ignore:Many images look like near copies")


def scans(rows, rng):
    pages = []
    for digit in DIGITS[rows]:
        top, left = rng.integers(14, 28, 2)
        pages.append(
            215 - 165 * np.pad(np.kron(digit, np.ones((3, 3))), ((top, 42 - top), (left, 42 - left)))
        )
    return np.array(pages) + rng.normal(0, 2, (len(pages), 90, 90))


def shadowed(page, rng):
    down, across = np.mgrid[-1:1:90j, -1:1:90j]
    angle = rng.uniform(0, 2 * np.pi)
    return page * (1 - 0.5 / (1 + np.exp(-8 * (down * np.cos(angle) + across * np.sin(angle)))))


def boxed(page, rng):
    page, inset = page.copy(), rng.integers(2)
    for turned in (page, page[::-1], page.T, page.T[::-1]):
        turned[inset : inset + 3 * rng.integers(2)] = 50
    return page


def ruled(page, rng):
    page = page.copy()
    for column in range(90):
        page[70 + column // 45, column] = 90
    return page


@pytest.mark.parametrize("crop", ["auto", True])
def test_a_model_of_clean_scans_reads_photographs(crop):
    rng = np.random.default_rng(0)
    model, clean = SRMClassifier(crop=crop).fit(scans(TRAIN, rng), LABELS[TRAIN]), scans(TEST, rng)
    for spoil in (shadowed, boxed, ruled):
        spoilt = np.array([spoil(page, rng) for page in clean])
        assert model.score(spoilt, LABELS[TEST]) >= model.score(clean, LABELS[TEST]) - 0.011 > 0.9


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.integers(0, 1999), st.integers(0, 30), st.booleans())
def test_a_stroke_that_touches_the_edge_is_not_tidied_away(row, top, dark):
    page = np.pad(np.kron(DIGITS[row], np.ones((2, 2))), ((top, 38 - top), (0, 38)))
    page = 200 - 150 * page if dark else 255 * page
    assert np.mean(tidy(page) != page) < 0.03


def write(folder, pictures, labels):
    for k, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(np.clip(picture, 0, 255))).save(folder / str(label) / f"{k}.png")
    return folder


def signs(rng, count=12):
    "Letters that differ only in size, and marks that differ only in position."
    pictures, labels = [], np.repeat(["small", "large", "hyphen", "underscore"], count)
    for sign in np.repeat(list("oO-_"), count):
        picture, font = Image.new("L", (72, 72), 225), ImageFont.load_default(int(rng.integers(50, 56)))
        ImageDraw.Draw(picture).text(tuple(np.array([36, 52]) + rng.integers(-2, 3, 2)), sign, 0, font, "ms")
        pictures.append(
            np.asarray(picture.resize((32, 32)))[:, rng.integers(3) :] + rng.normal(0, 5, (32, 1))
        )
    return pictures, labels


def bowls(rng, count=40):
    pictures = []
    for k in range(count):
        pen, width = (
            ImageDraw.Draw(picture := Image.new("L", (200, 190 + k % 3), 225)),
            int(rng.integers(3, 7)),
        )
        pen.arc((30, 30, 170, rng.integers(150, 175)), 0, 180, fill=0, width=width)
        if k % 2:
            pen.circle((100 + rng.integers(-5, 6), rng.integers(40, 58)), width * 0.6, fill=0)
        pictures.append(np.asarray(picture.rotate(rng.uniform(-10, 10), fillcolor=225)))
    return pictures, np.arange(count) % 2


def discs(rng, count=40, mixed=False):
    "Red and green, of equal brightness."
    pictures = []
    for k in range(count):
        row, column = np.mgrid[: 32 + mixed * (k % 3), :32] - rng.uniform(11, 21, (2, 1, 1))
        inside = np.hypot(row, column) < rng.uniform(5, 10)
        colour = [200, 60, 60] if k % 2 else [60, 131, 60]
        pictures.append(np.where(inside[..., None], colour, 230) + rng.normal(0, 4, (*inside.shape, 3)))
    return pictures if mixed else np.array(pictures), np.arange(count) % 2


@pytest.mark.parametrize("make", [signs, bowls, discs, lambda rng: discs(rng, mixed=True)])
def test_size_dots_and_colour_tell_classes_apart(make, tmp_path, capsys):
    rng, file = np.random.default_rng(0), str(tmp_path / "model.npz")
    train, test = (write(tmp_path / part, *make(rng)) for part in ("known", "new"))
    assert main(["fit", str(train), "--out", file, "--report", str(tmp_path / "report.html")]) == 0
    assert main(["evaluate", file, str(test)]) == 0
    assert "Misclassified:    0 of" in capsys.readouterr().out
    known, new = read_dataset(train), read_dataset(test)
    model = SRMClassifier().fit(known.images, known.labels)
    np.testing.assert_allclose(model.predict_proba(new.images), load_model(file).predict_proba(new.images))


@pytest.mark.parametrize("make", [signs, discs, lambda rng: (scans(TRAIN, rng)[:20], LABELS[TRAIN][:20])])
def test_training_and_prediction_give_every_view_the_same_inputs(make):
    _, pictures = prepared_for(Given(), make(np.random.default_rng(0))[0])
    examples, _ = distinct_examples(pictures, np.arange(len(pictures)) % 2, np.ones(len(pictures)))
    for name, view in NAMED.items():
        if pictures.has(view.inputs.part):
            expected = view.inputs(pictures.take(examples.rows))
            np.testing.assert_allclose(examples.inputs(view.inputs), expected, atol=1e-3, err_msg=name)


def test_the_crop_keeps_dots(tmp_path):
    rng = np.random.default_rng(0)
    train, test = (read_dataset(write(tmp_path / part, *bowls(rng))) for part in ("known", "new"))
    assert SRMClassifier(crop=True).fit(train.images, train.labels).score(test.images, test.labels) == 1


def test_plain_resizing_on_request(tmp_path, capsys):
    folder, file = write(tmp_path / "signs", *signs(np.random.default_rng(0))), str(tmp_path / "model.npz")
    assert main(["fit", str(folder), "--no-crop", "--out", file]) == 1
    assert main(["fit", str(folder), "--no-crop", "--image-shape", "32x20", "--out", file]) == 0
    assert main(["evaluate", file, str(folder)]) == 0
    assert (
        "resized, 32x20 pixels" in (printed := capsys.readouterr().out)
        and "Misclassified:    0 of" in printed
    )


def test_colour_in_dask_and_a_warning_without_it():
    X, y = discs(np.random.default_rng(0))
    model, lazy = SRMClassifier().fit(X, y), da.from_array(X, chunks=(15, 16, 32, 3))
    np.testing.assert_allclose(
        SRMClassifier().fit(lazy, y).predict_proba(lazy), model.predict_proba(X), atol=1e-6
    )
    with pytest.warns(UserWarning, match="grey, and this model uses colour"):
        model.predict(X.mean(axis=3))


@settings(deadline=None, derandomize=True, max_examples=15)
@given(st.integers(1, 21), st.integers(1, 21), st.integers(3, 5), st.integers(1, 5), st.integers(0, 2))
def test_the_patch_kernel_is_the_plain_one(rows, columns, side, units, reach):
    maps = np.random.default_rng(rows).random((rows + columns, side, side, units)) ** 4
    maps[0] = 0
    plain = plain_patch_kernel(maps, maps, reach)
    plain /= np.sqrt(np.outer(plain.diagonal(), plain.diagonal()))
    ours = Patches.of(maps[:rows], reach).match(Patches.of(maps[rows:], reach))
    np.testing.assert_allclose(ours, plain[:rows, rows:], rtol=2e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_a_blend_is_kernel_ridge_regression_and_leaves_one_out_exactly(order):
    X, y = DIGITS[::50], LABELS[::50]
    model = SRMClassifier(views="(upright + centred) * (1 + marks)", order=order, gamma=0.01).fit(X, y)
    gram, targets = fitted_of(model).machine.features(X), 2 * np.eye(10)[y] - 1
    decay = 0.01 * KernelCenterer().fit_transform(gram).trace()
    for k in (0, 17):
        rest = np.arange(40) != k
        centre, mean = KernelCenterer().fit(gram[rest][:, rest]), targets[rest].mean(axis=0)
        ridge = KernelRidge(decay, kernel="precomputed").fit(
            centre.transform(gram[rest][:, rest]), targets[rest] - mean
        )
        expected = ridge.predict(centre.transform(gram[[k]][:, rest]))[0] + mean
        np.testing.assert_allclose(model.loo_decision_function_[k], expected, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"n_landmarks": 30}, {"structure": "pca"}])
def test_a_blend_is_saved_pickled_and_fitted_again(options, tmp_path):
    views = ["whole + blind", "upright * (1 + placement)"]
    model = SRMClassifier(views=views, **options).fit(DIGITS[TRAIN], LABELS[TRAIN])
    save_model(model, tmp_path / "model.npz")
    again = SRMClassifier(**options | model.best_params_).fit(DIGITS[TRAIN], LABELS[TRAIN])
    assert set(model.path_["views"]) == set(views) and len(again.path_) == 1
    for other in (load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)), again):
        np.testing.assert_allclose(
            other.decision_function(DIGITS[TEST]), model.decision_function(DIGITS[TEST]), atol=1e-8
        )
        np.testing.assert_allclose(
            other.familiarity(DIGITS[TEST]), model.familiarity(DIGITS[TEST]), atol=1e-6
        )


def one_pixel(images):
    return np.array([[image[0, 0] > 0.5, 0] for image in images], float)


@pytest.mark.parametrize("form", [np.asarray, list, lambda X: da.from_array(X, chunks=(30, 8, 16))])
def test_own_features_are_summed_with_ours_and_asked_for_again(form, tmp_path, capsys):
    X = 1000 * DIGITS[LABELS < 3][::4]
    X[:, 0, 0] = hidden = np.random.default_rng(0).integers(2, size=150)  # Too faint for any view of ours
    y, file = 2 * LABELS[LABELS < 3][::4] + hidden, tmp_path / "model.npz"
    model = clone(SRMClassifier(features=one_pixel)).fit(form(X[::2]), y[::2])
    assert (
        model.score(form(X[1::2]), y[1::2])
        > SRMClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) + 0.05
    )
    assert "+" in model.best_params_["views"] and "features" in model.best_params_["views"]
    save_model(model, file)
    assert np.array_equal(load_model(file, features=one_pixel).predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="features="):
        load_model(file)
    with pytest.raises(ValueError, match="not the same function"):
        load_model(file, features=lambda images: 1 + one_pixel(images))
    assert main(["predict", str(file), str(file)]) == 1 and "load_model" in capsys.readouterr().err


def test_a_transformer_is_fitted_without_labels(tmp_path):
    table = pd.DataFrame(DIGITS[TRAIN].reshape(100, -1)).add_prefix("x")
    model = SRMClassifier(features=(pca := PCA(20, random_state=0)), views="features").fit(
        table, LABELS[TRAIN]
    )
    expected = SRMClassifier(order=2).fit(clone(pca).fit(table).transform(table), LABELS[TRAIN])
    assert not hasattr(pca, "components_")
    np.testing.assert_allclose(model.loo_decision_function_, expected.loo_decision_function_, atol=0.01)
    save_model(model, tmp_path / "model.npz")
    assert np.array_equal(
        load_model(tmp_path / "model.npz", model.features_).predict(table), model.predict(table)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": 7}, "function or a transformer"),
        ({"features": "dino"}, "neither dinov2, a Hub id"),
        ({"features": lambda X: np.full((len(X), 2), np.nan)}, "returned by features contains NaN"),
        ({"features": lambda X: np.ones((1, 2))}, "gave 1 for 100"),
        ({"views": "features"}, "these data have the views"),
        ({"views": "upright - whole"}, "not a sum or product"),
        ({"views": "__import__('os')"}, "cannot use views"),
    ],
)
def test_bad_features_and_views_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SRMClassifier(**options).fit(DIGITS[TRAIN], LABELS[TRAIN])


@pytest.mark.parametrize("mixed", [True, False])
def test_embeddings_are_not_taken_for_pictures(mixed, tmp_path, capsys):
    rows = DIGITS[TRAIN].reshape(100, -1)
    rows = rows @ np.random.default_rng(0).normal(size=(256, 256)) if mixed else rows
    np.savez(data := tmp_path / "rows.npz", X=rows, y=LABELS[TRAIN])
    fit = ["fit", str(data), "--out", str(tmp_path / "model.npz")]
    if mixed:
        assert main(fit) == 1 and "--plain" in capsys.readouterr().err
    assert main([*fit, "--plain"]) == 0
    assert main(["evaluate", str(tmp_path / "model.npz"), str(data)]) == 0
    assert "256 plain features" in capsys.readouterr().out
    assert read_dataset(data, image_shape=(16, 16)).images.shape == (100, 16, 16)
