"""The classifier against independent solvers, and as a scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from srm_nb import SRMClassifier

STRUCTURES = ["weight_decay", "pca", "obd", "early_stopping"]


def problem(seed, rows, features, classes=3):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    return rng.normal(size=(rows, features)) + rng.normal(size=(classes, features))[y], y


problems = st.builds(problem, st.integers(0, 99), st.integers(8, 30), st.integers(1, 40), st.integers(2, 4))


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([SRMClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(problems, st.floats(1e-4, 10))
def test_order_one_is_ridge(data, gamma):
    X, y = data
    ridge = RidgeClassifier(alpha=len(X) * gamma * X.var(axis=0).sum()).fit(X, y)
    ours = SRMClassifier(order=1, gamma=gamma).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X + 0.1), ridge.decision_function(X + 0.1), atol=1e-8)


@given(problems, st.floats(1e-4, 10), st.integers(0, 2))
def test_weighted_leave_one_out_is_brute_force(data, gamma, copies):
    X, y = (np.concatenate([part, part[:copies]]) for part in data)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    targets = 2.0 * np.eye(y.max() + 1)[y] - 1
    ridge = Ridge(gamma * weights @ np.sum((X - np.average(X, axis=0, weights=weights)) ** 2, axis=1))
    refits = np.array(
        [
            ridge.fit(X[keep], targets[keep], weights[keep]).predict(X[~keep])[0]
            for keep in ~np.eye(len(y), dtype=bool)
        ]
    )
    ours = SRMClassifier(order=1, gamma=gamma).fit(X, y, weights).loo_decision_function_
    np.testing.assert_allclose(ours, refits[:, 1] if y.max() == 1 else refits, atol=1e-8)


@pytest.mark.parametrize(
    ("features", "order", "solver"), [(3, 2, "primal"), (2, 5, "primal"), (12, 2, "dual"), (6, 4, "dual")]
)
def test_higher_orders_are_kernel_ridge(features, order, solver):
    X, y = problem(0, 40, features)
    Z, targets = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum()), 2.0 * np.eye(3)[y] - 1
    gram = KernelCenterer().fit_transform((1 + 0.5 * Z @ Z.T) ** order)
    oracle = KernelRidge(0.01 * np.trace(gram), kernel="precomputed").fit(
        gram, targets - targets.mean(axis=0)
    )
    ours = SRMClassifier(order=order, gamma=0.01, compression=0.5).fit(X, y)
    assert ours.solver_ == solver
    np.testing.assert_allclose(
        ours.decision_function(X), oracle.predict(gram) + targets.mean(axis=0), atol=1e-8
    )
    eigenvalues = np.linalg.eigvalsh(gram) / np.trace(gram)
    assert ours.capacity_ == pytest.approx(np.sum(eigenvalues / (eigenvalues + 0.01)))


@given(problems, st.sampled_from(STRUCTURES))
def test_capacity_falls_and_training_loss_rises_with_gamma(data, structure):
    path = SRMClassifier(structure, order=2).fit(*data).path_
    assert path["gamma"].is_monotonic_increasing
    assert (np.diff(path["capacity"]) <= 1e-9).all() and (np.diff(path["train_mse"]) >= -1e-9).all()


def test_obd_is_not_flattered_by_random_labels():
    X = np.random.default_rng(0).normal(size=(200, 150))
    model = SRMClassifier("obd", order=1).fit(X, np.arange(200) % 2)
    assert model.path_["loo_error"].min() > 0.35


def test_copies_do_not_flatter_the_estimate():
    X, y = problem(0, 60, 2)
    once, thrice = SRMClassifier().fit(X, y), SRMClassifier().fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert thrice.error_estimate_ == pytest.approx(once.error_estimate_) and once.error_estimate_ > 0.1


@pytest.mark.parametrize("criterion", ["loo", "gcv", "vc", "guaranteed"])
def test_best_params_give_the_same_model(digits, criterion):
    X, y = digits[0][::20], digits[1][::20]
    model = SRMClassifier(STRUCTURES, local=False, criterion=criterion).fit(X, y)
    assert model.path_["score"][model.best_index_] == pytest.approx(model.path_["score"].min())
    again = SRMClassifier(**model.best_params_).fit(X, y)
    np.testing.assert_allclose(again.decision_function(X), model.decision_function(X), atol=1e-9)


def test_default_search_on_digits_with_string_labels(digits):
    X, y = digits[0], np.array(list("abcdefghij"))[digits[1]]
    model = SRMClassifier().fit(X[::10], y[::10])
    flat = SRMClassifier(image_shape=(16, 16)).fit(X[::10].reshape(200, -1), y[::10])
    assert "upright" in model.best_params_["views"] and model.score(X[1::5], y[1::5]) > 0.96
    assert np.array_equal(model.predict(X[1::5]), pickle.loads(pickle.dumps(flat)).predict(X[1::5]))
    assert np.array_equal(model.classes_[model.predict_proba(X[1::5]).argmax(axis=1)], model.predict(X[1::5]))


def test_pipeline_and_grid_search(digits):
    X, y = pd.DataFrame(digits[0][::10].reshape(200, -1)), digits[1][::10]
    pipeline = make_pipeline(MinMaxScaler(), SRMClassifier(local=False, beta=1, image_shape=(16, 16)))
    search = GridSearchCV(pipeline, {"srmclassifier__order": [1, 2]}, cv=3).fit(X, y)
    assert search.best_score_ > 0.85


def test_balanced_class_weight_is_scikit_learns():
    X, y = problem(0, 60, 3)[0], np.arange(60) % 5 == 0
    weights = np.where(y, 2.5, 0.625)
    alpha = 0.1 * weights @ np.sum((X - np.average(X, axis=0, weights=weights)) ** 2, axis=1)
    ours = SRMClassifier(order=1, gamma=0.1, class_weight="balanced").fit(X, y)
    theirs = RidgeClassifier(alpha, class_weight="balanced").fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-10)


def test_warns_only_at_the_edge_of_a_given_grid(digits, recwarn):
    X, y = digits[0][::10].reshape(200, -1), digits[1][::10]
    SRMClassifier(order=1, gamma=[1e-6, 1e-2, 100]).fit(X, y)
    assert not recwarn.list
    with pytest.warns(UserWarning, match="gamma, 10, lies at the edge"):
        SRMClassifier(order=1, gamma=[10, 100, 1000]).fit(X, y)


@pytest.mark.parametrize("classes", [2, 10])
def test_with_nothing_to_learn_the_interval_covers_guessing(classes):
    draws = (np.random.default_rng(seed).normal(size=(60, 20)) for seed in range(20))
    intervals = [SRMClassifier().fit(X, np.arange(60) % classes).error_interval_ for X in draws]
    assert sum(low <= 1 - 1 / classes <= high for low, high in intervals) >= 17


def test_one_example_of_each_class_gives_a_sound_model_and_no_estimate(digits):
    X, y = digits
    with pytest.warns(UserWarning, match="no error can be estimated") as caught:
        model = SRMClassifier().fit(X[::200], y[::200])
    assert len(caught) == 1 and np.isnan(model.error_estimate_) and model.error_interval_ == (0, 1)
    assert model.score(X[1::10], y[1::10]) > 0.75 and model.suspects_.empty
    assert model.class_report_["examples"].tolist() == [1] * 10 and model.class_report_["recall"].isna().all()
    with pytest.warns(UserWarning, match="out of reach"):
        assert not model.accept(X[1::10], 0.2).any()
