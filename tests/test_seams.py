"""Where pools, settings, readers and the user's features meet."""

import os
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from test_views import scans, shadowed, write

from srm_nb import SRMClassifier, load_digits, load_model, read_dataset, save_model, suggest
from srm_nb.app._report import summary
from srm_nb.cli import main
from srm_nb.engine._budget import BUDGET
from srm_nb.srm._classifier import fitted_of

DIGITS, LABELS = load_digits()
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def glyphs(rows, labels, kind):
    """Pictures of mixed sizes, whose class is the ink's colour or place. The grey crop hides both."""
    pictures = []
    for row, label in zip(rows, labels, strict=True):
        top = 4 + 20 * label * (kind == "place")
        ink = np.pad(DIGITS[row], ((top, 28 - top), (4, 4 + row % 3)))
        colour = [[0, 0, 0], [0, 0, 0]] if kind == "place" else [[200, 60, 60], [60, 131, 60]]
        pictures.append(np.where(ink[..., None] > 0, colour[label], 255))
    return pictures


@pytest.mark.parametrize("kind", ["colour", "place"])
def test_a_glyph_of_the_pool_in_another_ink_or_place_is_another_picture(kind, monkeypatch):
    monkeypatch.setattr("srm_nb.srm._training._HELPFUL", np.inf)
    monkeypatch.setattr("srm_nb.srm._training.OUTLIER", 0)  # Or a hundredth of any pool is left out
    known, rest = np.arange(0, 2000, 100), np.arange(1, 2000, 25)
    labels, truth = np.arange(20) % 2, np.arange(80) % 2
    model = SRMClassifier().fit(glyphs(known, labels, kind), labels, unlabelled=glyphs(rest, truth, kind))
    assert model.n_unlabelled_ == 80 and model.score(glyphs(rest, 1 - truth, kind), 1 - truth) == 1


def test_a_labelled_glyph_in_another_ink_may_be_suggested():
    rows, labels = np.arange(0, 2000, 50), np.arange(40) % 2
    model = SRMClassifier(views="colour + upright", n_landmarks=10).fit(
        glyphs(rows, labels, "colour"), labels
    )
    pool = glyphs(rows, labels, "colour") + glyphs(rows, 1 - labels, "colour")
    assert sorted(suggest(pool, 40, model)) == list(range(40, 80))


@pytest.fixture(scope="module")
def noisy():
    images = DIGITS + np.random.default_rng(0).normal(0, 0.5, DIGITS.shape)
    return images, SRMClassifier(views="pixels").fit(images[::15], LABELS[::15], unlabelled=images[1::3])


def test_a_picture_of_the_pool_is_answered_as_its_neighbour_is(noisy):
    images, model = noisy
    pool, moved = images[1::3], images[1::3] + 1e-4
    np.testing.assert_allclose(model.decision_function(pool), model.decision_function(moved), atol=0.01)
    assert np.array_equal(model.predict(pool), model.predict(moved))
    assert np.mean(model.accept(pool, 0.1) != model.accept(moved, 0.1)) < 0.005


def test_what_is_said_of_the_pool_is_no_surer_than_of_new_images(noisy):
    images, model = noisy
    report, on_new = model.pool_report_, model.predict_proba(images[2::3]).max(axis=1).mean()
    assert model.n_unlabelled_ == len(report) > 0.99 * len(images[1::3]) and on_new < 0.95
    assert report.confidence.mean() == pytest.approx(on_new, abs=0.02)
    assert np.mean(report.prediction == LABELS[1::3][report.row]) == pytest.approx(
        model.score(images[2::3], LABELS[2::3]), abs=0.04
    )
    accepted = model.accept(images[1::3], 0.1)
    assert accepted.mean() == pytest.approx(model.accept(images[2::3], 0.1).mean(), abs=0.05)
    assert (
        0.3 < accepted.mean() < 1 and np.mean((model.predict(images[1::3]) != LABELS[1::3])[accepted]) < 0.1
    )


def test_two_a_class_and_a_pool_are_not_judged_as_one():
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        rows = rng.permuted(np.arange(2000).reshape(10, 200), axis=1)
        known, pool, new = (part.ravel() for part in np.split(rows[:, :38], [2, 8], axis=1))
        model = SRMClassifier(views="upright").fit(DIGITS[known], LABELS[known], unlabelled=DIGITS[pool])
        error, (low, high) = 1 - model.score(DIGITS[new], LABELS[new]), model.error_interval_
        found.append([model.error_estimate_, error, low <= error <= high, fitted_of(model).pool.alike])
    estimate, error, covered, drawn = np.mean(found, axis=0)
    assert estimate < 2 * error and covered >= 0.9 and drawn >= 0.9


@pytest.mark.parametrize("options", [{"gamma": 1e-4}, {"gamma": 10}, {"gamma": 0}, {"structure": "pca"}, {}])
def test_the_settings_reach_the_follower_and_describe_it(options):
    X, y, pool = DIGITS[::50], LABELS[::50], DIGITS[1::7]
    model = SRMClassifier(views="pixels", **options).fit(X, y, unlabelled=pool)
    assert model.n_unlabelled_ and model.best_params_.items() >= options.items()
    # The same settings on the labels and the guesser's guesses, as an ordinary fit
    exact = SRMClassifier(views="pixels", gamma=0).fit(X, y, unlabelled=pool)
    learnt = pool[exact.pool_report_.row]
    plain = SRMClassifier(**model.best_params_).fit(np.r_[X, learnt], np.r_[y, exact.predict(learnt)])
    np.testing.assert_allclose(
        model.decision_function(DIGITS[2::50]), plain.decision_function(DIGITS[2::50]), atol=1e-4
    )
    assert model.capacity_ == pytest.approx(plain.capacity_, rel=1e-4)
    assert summary(model)["Capacity"].startswith(f"{plain.capacity_:.0f},")
    assert model.path_["loo_error"][model.best_index_] == pytest.approx(
        np.mean(model.loo_decision_function_.argmax(axis=1) != y)
    )


def test_a_structure_without_a_closed_form_leaves_the_pool_out():
    with pytest.warns(
        UserWarning, match="left out, since a self-trained model cannot be held out under the structure 'obd'"
    ):
        model = SRMClassifier("obd", views="pixels").fit(DIGITS[::50], LABELS[::50], unlabelled=DIGITS[1::7])
    assert model.n_unlabelled_ == 0


def test_the_search_is_allowed_for_beside_a_pool():
    allowances = []
    for seed in range(20):
        X, y = np.random.default_rng(seed).normal(size=(140, 20)), np.arange(40) % 2
        models = [SRMClassifier().fit(X[:40], y, unlabelled=pool) for pool in (None, X[40:])]
        assert fitted_of(models[1]).pool is None or fitted_of(models[1]).pool.alike
        if not models[1].n_unlabelled_:
            allowances.append([model.error_interval_[1] for model in models])
    alone, pooled = np.mean(allowances, axis=0)
    assert len(allowances) > 10 and pooled == pytest.approx(alone, abs=0.015)


def test_a_random_split_of_near_copies_is_a_random_draw():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        rows = rng.choice(rng.permutation(2000)[:100], 420)
        X = DIGITS[rows] + rng.normal(0, 0.02, (420, 16, 16))
        fitted = fitted_of(SRMClassifier(views="pixels").fit(X[:120], LABELS[rows[:120]], unlabelled=X[120:]))
        assert fitted.evidence.groups is not None and fitted.pool.alike


@pytest.mark.parametrize("options", [{"order": 2}, {"compression": 1}, {"order": 2, "crop": True}])
def test_no_setting_switches_off_the_removal_of_shadows(options):
    rng = np.random.default_rng(0)
    known, new = ([shadowed(page, rng) for page in scans(rows, rng)] for rows in (np.s_[::20], np.s_[3::20]))
    model = SRMClassifier(**options).fit(known, LABELS[::20])
    default = fitted_of(SRMClassifier(crop=model.crop).fit(known, LABELS[::20]))
    assert np.array_equal(*(each.preparation(new).part("frame") for each in (fitted_of(model), default)))
    assert model.score(new, LABELS[3::20]) > 0.93


def test_a_structure_that_needs_folds_gets_a_blend_without_patches():
    model = SRMClassifier(["weight_decay", "obd"]).fit(DIGITS[::40], LABELS[::40])
    assert set(model.path_["structure"]) == {"weight_decay", "obd"}
    assert not {"centred", "whole", "blind", "marks"} & set(model.view_weights_)


def textures(side, count, rng):
    grains = [ndimage.gaussian_filter(rng.normal(size=(side, side)), 1 + k % 2) for k in range(count)]
    return [128 + 20 * grain / grain.std() for grain in grains], np.arange(count) % 2


def sheets(side, count, rng):
    digits = DIGITS[rng.integers(200, size=count) + 200 * (np.arange(count) % 2)]
    return 220 - 150 * np.pad(digits, ((0, 0), (50, side - 66), (40, side - 56))), np.arange(count) % 2


@pytest.mark.parametrize(
    ("make", "side", "frame"),
    [(textures, 120, (120, 120)), (textures, 160, (28, 28)), (sheets, 140, (28, 28))],
)
def test_the_folder_its_arrays_and_dask_give_one_model(make, side, frame, tmp_path, capsys):
    folder, file = (
        write(tmp_path / "known", *make(side, 12, np.random.default_rng(0))),
        tmp_path / "model.npz",
    )
    assert main(["fit", str(folder), "--out", str(file)]) == 0
    data, new = read_dataset(folder), np.array(make(side, 6, np.random.default_rng(1))[0])
    for images in (da.from_array(data.images, chunks=(5, 100, side)), data.images):
        model = SRMClassifier().fit(images, data.labels)
        np.testing.assert_allclose(
            load_model(file).decision_function(new), model.decision_function(new), atol=1e-9
        )
    assert model.image_shape_ == frame and summary(model)["Data"] in capsys.readouterr().out


def test_the_summary_names_only_what_the_kernel_reads():
    pictures, labels = textures(40, 12, np.random.default_rng(0))
    mixed = [picture[k % 3 :] for k, picture in enumerate(pictures)]
    whole, framed = (summary(SRMClassifier(views=views).fit(mixed, labels)) for views in ("whole", "upright"))
    assert "cropped" not in whole["Data"] and "cropped to the ink" in framed["Data"]
    assert whole["Classifier"].startswith("patch kernel on whole, weight decay")
    assert framed["Classifier"].startswith("quadratic kernel on upright, weight decay")


def test_a_blas_that_is_loaded_later_is_limited_too():
    code = """
from threadpoolctl import threadpool_info, threadpool_limits
from srm_nb.engine._blocks import blas, one_thread
import numpy
blas()
import scipy.linalg
with threadpool_limits(2), one_thread():
    assert all(each["num_threads"] == 1 for each in threadpool_info() if each["user_api"] == "blas")
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_callers_that_overlap_leave_blas_its_threads():
    """The first leaves before the second. A plain `threadpool_limits` would then stay at one thread."""
    code = """
from threading import Event, Thread
import numpy
from srm_nb.engine._blocks import blas, one_thread
before, (first_in, second_in, first_out) = blas().info(), (Event(), Event(), Event())
def second():
    first_in.wait()
    with one_thread():
        second_in.set()
        first_out.wait(0.5)
thread = Thread(target=second)
thread.start()
with one_thread():
    first_in.set()
    second_in.wait()
first_out.set()
thread.join()
assert blas().info() == before
"""
    two_threads = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120, env=two_threads)


def test_features_that_depend_on_their_batch_are_refused():
    def standardised(images):
        rows = images.reshape(len(images), -1)
        return (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-6)

    with pytest.raises(ValueError, match="depends on that picture alone"):
        SRMClassifier(features=standardised).fit(DIGITS[::50], LABELS[::50])


@pytest.mark.parametrize("options", [{}, {"local": False, "order": 2, "beta": 0}])
def test_one_example_beyond_the_decomposition_is_still_exact(options, monkeypatch):
    for name, size in {"decomposed": 199, "least_landmarks": 50, "compared": 100, "blended": (60,)}.items():
        monkeypatch.setattr(BUDGET, name, size)
    model = SRMClassifier(**options).fit(DIGITS[::10], LABELS[::10])
    exact = SRMClassifier(**model.best_params_, n_landmarks=200).fit(DIGITS[::10], LABELS[::10])
    assert model.solver_ == "dual" and model.path_["examples"].nunique() == 2
    assert model.capacity_ == pytest.approx(exact.capacity_)
    for answer in ("decision_function", "familiarity"):
        np.testing.assert_allclose(
            *(getattr(each, answer)(DIGITS[1::50]) for each in (model, exact)), atol=1e-7
        )


def ink_in_rows(pictures):
    return np.array(
        [np.sum(np.asarray(picture, float)[6:14].reshape(8, -1) < 128, axis=1) for picture in pictures]
    )


@settings(max_examples=24)
@given(
    st.sets(st.sampled_from(["groups", "weights", "pool", "colour", "features", "landmarks", "mixed"])),
    st.integers(0, 9),
)
def test_any_combination_has_one_answer(tmp_path_factory, case, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("case")

    def files(name, rows):
        ink = [np.pad(DIGITS[row], (2, 2 + row % 3 * ("mixed" in case))) for row in rows]
        pictures = [
            240 - (each[..., None] * rng.uniform(150, 230, 3) if "colour" in case else 200 * each)
            for each in ink
        ]
        return read_dataset(write(folder / name, pictures, LABELS[rows]))

    rows = rng.permuted(np.arange(600).reshape(3, 200), axis=1)
    known, pool, new = map(
        files, ["known", "pool", "new"], (part.ravel() for part in np.split(rows[:, :25], [10, 22], axis=1))
    )
    model = SRMClassifier(
        features=ink_in_rows if "features" in case else None,
        n_landmarks=20 if "landmarks" in case else "auto",
    ).fit(
        known.images,
        known.labels,
        rng.uniform(0.5, 2, 30) if "weights" in case else None,
        (groups := np.arange(30) % 10) if "groups" in case else None,
        pool.images if "pool" in case else None,
    )
    save_model(model, folder / "model.npz")
    loaded, asked = load_model(folder / "model.npz", model.features), [*new.images, *pool.images[:3]]
    for method in ("decision_function", "predict_proba", "familiarity"):
        together = getattr(model, method)(asked)
        np.testing.assert_allclose(getattr(loaded, method)(asked), together, atol=1e-8)
        np.testing.assert_allclose([getattr(model, method)([one])[0] for one in asked], together, atol=1e-6)
    if not case & {"weights", "features"}:  # The command has neither
        command = ["fit", folder / "known", "--out", folder / "command.npz"]
        command += ["--unlabelled", folder / "pool"] * ("pool" in case) + ["--n-landmarks", 20] * (
            "landmarks" in case
        )
        if "groups" in case:
            np.save(folder / "groups.npy", groups)
            command += ["--groups", folder / "groups.npy"]
        assert main(list(map(str, command))) == 0
        by_command = load_model(folder / "command.npz")
        np.testing.assert_allclose(by_command.predict_proba(asked), model.predict_proba(asked), atol=1e-8)
        assert by_command.error_interval_ == pytest.approx(model.error_interval_)
