"""Inputs that trip other libraries. The leave-one-out values come from refits in rational arithmetic."""

import multiprocessing
import os
import subprocess
import sys
import tracemalloc

import joblib
import numpy as np
import pytest
from notebook_process import can_fork
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from srm_nb import SRMClassifier

X = np.array([[0, 1], [1, 0], [2, 2], [3, 1], [4, 5], [5, 2]])
V = np.array([1, -1, 1, -1, 1, 1])
LOO = [-0.613187, 0.196046, 0.334975, 0.306818, 5.044444, -1.740299]


def ridge(X, y, alpha):
    X = np.asarray(X)
    return SRMClassifier(order=1, gamma=alpha / (len(X) * X.var(axis=0).sum())).fit(X, y)


def test_two_class_leave_one_out_error():
    model = ridge(np.arange(6)[:, None], [0, 1] * 3, 1)
    expected = [0.2, -0.746835, 0.120879, -0.120879, 0.746835, -0.2]
    np.testing.assert_allclose(model.loo_decision_function_, expected, atol=1e-6)
    assert model.path_["loo_error"].item() == pytest.approx(1)


@pytest.mark.parametrize(("X", "alpha"), [(X, 0), (np.column_stack([X, X.sum(axis=1)]), 1e-15)])
def test_no_decay_and_rank_deficiency(X, alpha):
    np.testing.assert_allclose(ridge(X, V, alpha).loo_decision_function_, LOO, atol=1e-6)


def test_no_decay_with_pixels_that_one_image_alone_has():
    rng = np.random.default_rng(0)
    X, y = np.column_stack([rng.normal(size=(20, 3)), np.eye(20)[:, :4]]), np.arange(20) % 2 * 2 - 1
    refits = []
    for keep in ~np.eye(20, dtype=bool):
        mean = X[keep].mean(axis=0)
        refits.append((X[~keep][0] - mean) @ np.linalg.pinv(X[keep] - mean) @ y[keep] + y[keep].mean())
    np.testing.assert_allclose(ridge(X, y, 0).loo_decision_function_, refits, atol=1e-8)


def test_one_image_with_two_labels():
    X = [[255, 0, 0, 9, 30], [0, 255, 0, 70, 1], [0, 0, 255, 3, 200], [255, 0, 0, 9, 30]]
    with pytest.warns(UserWarning, match="different labels: rows 0, 3"):
        model = ridge(X, [1, -1, 1, -1], 1e-6)
    np.testing.assert_allclose(model.loo_decision_function_, [-1, 0.375687, -0.443712, 1], atol=1e-6)


@pytest.mark.filterwarnings("ignore:The best gamma")
@pytest.mark.parametrize("structure", ["weight_decay", "pca", "obd"])
def test_ties_go_to_the_lower_capacity(structure):
    X, y, grid = np.repeat(np.eye(3), 2, axis=0), list("aabbcc"), [0.001, 0.01, 0.1]
    one, other = (SRMClassifier(structure, gamma=gammas).fit(X, y) for gammas in (grid, grid[::-1]))
    tied = one.path_[np.isclose(one.path_["score"], one.path_["score"].min(), rtol=1e-10)]
    assert one.best_params_ == other.best_params_ and len(tied) > 1
    assert one.capacity_ == pytest.approx(tied["capacity"].min())


@pytest.mark.parametrize("structure", ["weight_decay", "obd"])
def test_row_order_and_pixel_scale_do_not_matter(digits, structure):
    X, y, new = digits[0][::25], digits[1][::25], digits[0][1::25]
    expected = SRMClassifier(structure).fit(X, y).decision_function(new)
    shuffle = np.random.default_rng(0).permutation(len(y))
    for convert in [
        lambda X: (255 * X).astype(np.uint8),
        lambda X: (1 - X).astype(np.float32),
        lambda X: X > 0,
    ]:
        model = SRMClassifier(structure).fit(convert(X)[shuffle], y[shuffle])
        np.testing.assert_allclose(model.decision_function(convert(new)), expected, atol=1e-4)


@pytest.mark.parametrize(("convert", "cause"), [(lambda X: 255 * X, "scale"), (lambda X: 1 - X, "inverted")])
def test_another_scale_at_predict_time(digits, convert, cause):
    model = SRMClassifier(local=False).fit(digits[0][::20], digits[1][::20])
    with pytest.warns(UserWarning, match=cause) as caught:
        model.predict(convert(digits[0][1::20]))
    assert caught[0].filename == __file__


def test_zero_weight_is_as_without_the_row():
    weighted, without = SRMClassifier().fit(X, V, [0, 1, 1, 1, 1, 1]), SRMClassifier().fit(X[1:], V[1:])
    np.testing.assert_allclose(weighted.decision_function(X), without.decision_function(X))
    expected = [*without.decision_function(X[:1]), *without.loo_decision_function_]
    np.testing.assert_allclose(weighted.loo_decision_function_, expected)


@pytest.mark.filterwarnings("ignore:The same image")
@pytest.mark.parametrize("structure", ["weight_decay", "obd"])
def test_blank_images_give_the_commonest_class(structure):
    model = SRMClassifier(structure).fit(np.full((5, 4, 4), 0.1), [0, 1, 1, 1, 0])
    assert model.predict(np.full((1, 4, 4), 0.1)) == [1] and model.capacity_ == 0


def test_many_rows_to_predict_take_little_memory():
    rng = np.random.default_rng(0)
    model = SRMClassifier(order=3).fit(rng.normal(size=(500, 16)), np.arange(500) % 2)
    many = rng.normal(size=(400_000, 16))
    tracemalloc.start()
    model.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.solver_ == "dual" and peak < 400_000 * 500 * 8 / 20


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_inside_joblib(digits, backend):
    X, y = digits[0][::20], digits[1][::20]
    with joblib.parallel_config(backend), threadpool_limits(2):
        scores = cross_val_score(SRMClassifier(), X, y, cv=2, n_jobs=2)
    assert np.array_equal(scores, cross_val_score(SRMClassifier(), X, y, cv=2))


def test_a_new_process_after_a_first_call(digits):
    X, y = digits[0][::40], digits[1][::40]
    model = SRMClassifier().fit(X, y)
    with multiprocessing.get_context("fork" if can_fork() else "spawn").Pool(1) as pool:
        assert pool.apply_async(SRMClassifier().fit, (X, y)).get(120).best_params_ == model.best_params_


def test_nowhere_to_cache_compiled_kernels():
    # With only this locator, numba finds no cache folder, as in a read-only install with no home.
    environment = os.environ | {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": "",
    }
    code = "from srm_nb.srm import smooth; assert smooth([[2.0]], 1) == 2"
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


@pytest.mark.parametrize(
    ("parameters", "X", "y", "cause"),
    [
        ({}, np.where(X == 3, np.nan, X), V, "NaN or infinity in 1 of its rows, first in row 3"),
        ({}, X, [1] * 6, "only one class"),
        ({}, X, V[:5], "6 rows, but 5 labels"),
        ({}, X, ["a", "b", None, "a", "b", "a"], "first in row 2"),
        ({}, [np.ones(2), np.ones(3)], [0, 1], "different shapes"),
        ({"crop": False}, [np.eye(2), np.eye(3)], [0, 1], "different shapes"),
        ({"crop": "yes"}, X, V, "crop must be"),
        ({"views": "polynomial(blur)"}, np.ones((6, 2, 2)), V, "blur is not one of"),
        ({"views": "polynomial(smooth(width=1))"}, np.ones((6, 2, 2)), V, "cannot use views"),
        ({}, X * 1e200, V, "rescale"),
        ({"gamma": -1}, X, V, "gamma must be"),
        ({"gamma": []}, X, V, "gamma needs"),
        ({"order": 1.5}, X, V, "order must be"),
        ({"order": 2000}, X, V, "overflow"),
        ({"structure": "ridge"}, X, V, "structure must be one of"),
        ({"criterion": "aic"}, X, V, "criterion must be one of"),
        ({"local": True}, X, V, "needs images"),
        ({"image_shape": (3, 3)}, X, V, "image shape"),
        ({"class_weight": {"1": 2}}, X, V, "not a class"),
        ({"n_landmarks": 0}, X, V, "n_landmarks"),
    ],
)
def test_bad_input_names_its_cause(parameters, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        SRMClassifier(**parameters).fit(X, y)


def test_a_kernel_matrix_too_large_is_refused():
    X = np.random.default_rng(0).normal(size=(300_000, 12))
    with pytest.raises(ValueError, match=r"too large.*memory"):
        SRMClassifier(order=12, n_landmarks=10**6).fit(X, X[:, 0] > 0)


def test_a_failed_fit_leaves_the_model_whole():
    model = SRMClassifier().fit(X, V)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((6, 5), np.nan), V)
    assert np.array_equal(model.decision_function(X), before)
