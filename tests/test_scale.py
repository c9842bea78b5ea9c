"""Many rows: blocks, samples, landmarks and memory maps."""

import tracemalloc

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from threadpoolctl import threadpool_limits

from srm_nb import SRMClassifier
from srm_nb.engine._budget import BUDGET
from srm_nb.srm._classifier import fitted_of


def rings(rows, features):
    X = np.random.default_rng(0).normal(size=(rows, features))
    return X, np.digitize(X[:, 0] ** 2 + X[:, 1], [0, 1.5])


def test_leave_one_out_over_blocks_and_beyond_the_judged_sample(monkeypatch):
    monkeypatch.setattr(BUDGET, "judged_in_primal", 5000)
    X, y = rings(10_000, 8)
    peer = RidgeClassifierCV([len(X) * 0.1 * X.var(axis=0).sum()], store_cv_results=True, scoring="accuracy")
    ours = SRMClassifier(order=1, gamma=0.1).fit(X, y)
    np.testing.assert_allclose(ours.loo_decision_function_, peer.fit(X, y).cv_results_[..., 0], atol=1e-9)


def test_landmarks_are_scikit_learns_nystroem():
    X, y = rings(500, 20)
    ours = SRMClassifier(order=2, gamma=0.01, n_landmarks=60).fit(X, y)
    (features,) = fitted_of(ours).machine.features.maps
    Z = (X - features.centre) / features.scale
    oracle = Nystroem(lambda a, b: (1 + a @ b) ** 2 - 1, n_components=60).fit(features.landmarks).transform(Z)
    ridge = RidgeClassifier(500 * 0.01 * oracle.var(axis=0).sum()).fit(oracle, y)
    assert ours.solver_ == "nystrom"
    np.testing.assert_allclose(ours.decision_function(X), ridge.decision_function(oracle), atol=1e-5)


def test_landmarks_that_depend_on_each_other():
    X, y = rings(400, 3)
    padded = np.column_stack([X, np.zeros((400, 30))])
    ours, exact = (
        SRMClassifier(order=2, gamma=0, n_landmarks=100).fit(padded, y),
        SRMClassifier(order=2, gamma=0),
    )
    assert ours.solver_ == "nystrom" and ours.capacity_ == pytest.approx(9)
    assert np.mean(ours.predict(padded) == exact.fit(X, y).predict(X)) > 0.99


def test_giving_way_to_landmarks_is_visible(monkeypatch):
    for name, size in {"decomposed": 60, "factored": 100, "least_landmarks": 50}.items():
        monkeypatch.setattr(BUDGET, name, size)
    with pytest.warns(UserWarning, match="50 of them served as Nystrom landmarks"):
        SRMClassifier(order=2).fit(*rings(200, 20))


def test_feature_sets_are_compared_on_a_sample():
    model = SRMClassifier().fit(*rings(5000, 4))
    winner = model.path_.iloc[model.best_index_]
    assert set(model.path_["examples"]) == {2000, 5000} and (winner["examples"], winner["order"]) == (5000, 2)


def test_memory_map_takes_memory_for_blocks_only(tmp_path):
    X, y = rings(100_000, 200)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = SRMClassifier(order=1, gamma=0.01)
    expected = model.fit(np.array(mapped), y).decision_function(X[:50])
    tracemalloc.start()
    with threadpool_limits(1):  # each thread holds a block of its own
        model.fit(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes * 0.6
    np.testing.assert_allclose(model.decision_function(X[:50]), expected, atol=1e-12)


@pytest.mark.parametrize(
    "parameters", [{"order": 1, "beta": 10}, {"order": 2, "beta": 1, "n_landmarks": 200}]
)
def test_single_precision_for_large_work_keeps_the_model(digits, monkeypatch, parameters):
    monkeypatch.setattr(BUDGET, "judged_by_landmarks", 500)
    X, y = digits[0][::2], digits[1][::2]
    exact = SRMClassifier(local=False, **parameters).fit(X, y)
    monkeypatch.setattr(BUDGET, "in_double", 0)
    rough = SRMClassifier(local=False, **parameters).fit(X, y)
    assert np.array_equal(rough.decision_function(X), exact.decision_function(X))
    np.testing.assert_allclose(rough.path_["loo_mse"], exact.path_["loo_mse"], rtol=1e-4)
    np.testing.assert_allclose(rough.loo_decision_function_, exact.loo_decision_function_, atol=1e-4)


@pytest.mark.parametrize("rows", [300, 9000])
def test_threads_do_not_change_the_model(rows):
    X, y = rings(rows, 16)
    outputs = []
    for threads in [1, 2]:
        with threadpool_limits(threads):
            model = SRMClassifier(local=False, image_shape=(4, 4)).fit(X, y)
        outputs.append(model.loo_decision_function_)
    np.testing.assert_allclose(*outputs, atol=1e-9)


def test_many_classes_take_little_memory_and_are_compared_in_part():
    X, y = np.random.default_rng(0).normal(size=(600, 40)), np.arange(600) // 2
    SRMClassifier().fit(X[:20], y[:20])
    tracemalloc.start()
    model = SRMClassifier(gamma=np.geomspace(1e-4, 1, 200)).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600 * 300 * 200 * 8 and set(model.path_["examples"]) == {512, 600}
