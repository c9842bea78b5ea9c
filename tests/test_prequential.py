"""`criterion="prequential"`: the bound is true, and nothing that it tests has seen its test."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from srm_nb import SRMClassifier, load_model, plots, save_model
from srm_nb.capacity._examples import Examples
from srm_nb.capacity._structures import STRUCTURES, Setting
from srm_nb.kernels import polynomial
from srm_nb.pictures._pictures import Pictures
from srm_nb.srm._candidates import checked
from srm_nb.srm._proving import prove
from srm_nb.trust._certificate import run_trials


def noisy(rng, count, width=2):
    X = rng.normal(size=(count, width))
    return X, (X[:, 0] + rng.normal(size=count) > 0).astype(int)


def in_order(X, y):
    return replace(Examples.in_order(X, y, y.max() + 1), groups=np.arange(len(y)))


def bounded(**parameters):
    return SRMClassifier(criterion="prequential", **parameters)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_each_step_is_the_classifier_trained_on_the_examples_before(structure):
    X, y = noisy(np.random.default_rng(0), 80, width=6)
    trials = run_trials({polynomial(order=2): [Setting(structure, 0.02)]}, in_order(X, y))
    model = SRMClassifier(structure, order=2, gamma=0.02)
    wrong = [model.fit(X[:a], y[:a]).predict(X[a:b]) != y[a:b] for a, b in pairwise(trials.sizes)]
    assert trials.mistakes.tolist() == [np.concatenate(wrong).sum()] and trials.count == 60


def test_later_examples_reach_neither_the_prior_nor_earlier_steps():
    X, y = noisy(np.random.default_rng(0), 120)
    other_X, other_y = X.copy(), y + 1
    other_X[60:], other_y[60:] = 50 * X[60:] + 3, 0  # Another scale, and a new class that sorts first
    given = checked({"structure": list(STRUCTURES)})
    one, other = prove(given, in_order(X, y), 0.95), prove(given, in_order(other_X, other_y), 0.95)
    assert np.array_equal(one.prior, other.prior) and one.rate == other.rate
    new = Pictures.of(10 * X)
    for kernel, steps in one.trials.steps.items():
        for size, step, twin in zip(one.trials.sizes, steps, other.trials.steps[kernel], strict=False):
            assert np.array_equal(step.answers(new) + 1, twin.answers(new)) == (size <= 60)


def test_a_transformer_is_fitted_on_the_warm_up_alone(digits):
    features = make_pipeline(FunctionTransformer(lambda X: np.reshape(X, (len(X), -1))), PCA(10))
    model = bounded(features=features, views="features").fit(digits[0][::20], digits[1][::20])
    assert model.features_[-1].n_samples_ == 25


def test_rows_sorted_by_class_get_a_true_bound():
    # Labels that ignore X cannot be predicted with an error under their rate.
    rng = np.random.default_rng(0)
    labels = [np.sort(rng.random(200) < 0.06) for _ in range(25)]
    bounds = [bounded(order=1).fit(rng.normal(size=(200, 3)), y).risk_bound_ for y in labels]
    assert np.mean(np.less(bounds, 0.06)) <= 0.05 and np.mean(bounds) < 0.16


def test_a_wide_search_of_random_labels_proves_nothing():
    rng = np.random.default_rng(0)
    model = bounded(structure=list(STRUCTURES), order=[1, 2, 3])
    assert model.fit(rng.normal(size=(100, 200)), rng.integers(2, size=100)).risk_bound_ > 0.5


def test_the_final_bound_covers_the_exact_error_of_the_model_that_predicts():
    rng = np.random.default_rng(0)
    for _ in range(10):
        y, others = rng.integers(2, size=(2, 300))
        X, pool = (rng.normal(size=(300, 3)) + np.outer(2 * each - 1, [1, 0, 0]) for each in (y, others))
        model = bounded(order=1).fit(X, y, unlabelled=pool)
        bias = model.decision_function(np.zeros((1, 3)))[0]
        w = model.decision_function(np.eye(3)) - bias
        error = norm.cdf(np.array([-w[0] - bias, -w[0] + bias]) / np.linalg.norm(w)).mean()
        assert error < model.final_risk_bound_ < 0.45 and model.n_unlabelled_ == 0


def test_a_pool_of_other_pictures_gives_no_final_bound(digits):
    images, labels = digits
    with pytest.warns(UserWarning, match="no final_risk_bound_"), pytest.warns(UserWarning, match="left out"):
        model = bounded(views="pixels").fit(images[::10], labels[::10], unlabelled=1 - images[1::10])
    assert not hasattr(model, "final_risk_bound_")


def test_copied_pictures_earn_no_smaller_bound():
    rng = np.random.default_rng(0)
    X, y = rng.random((60, 6, 6)), rng.integers(2, size=60)
    assert bounded(views="pixels").fit(np.tile(X, (4, 1, 1)), np.tile(y, 4)).risk_bound_ > 0.5


def test_groups_are_tested_whole():
    rng, groups = np.random.default_rng(0), np.arange(240) // 4
    X, y = rng.normal(size=(60, 30))[groups] + rng.normal(0, 0.3, (240, 30)), rng.integers(2, size=60)[groups]
    assert bounded().fit(X, y, groups=groups).risk_bound_ > 0.5


def test_a_warm_up_of_one_class_is_no_obstacle():
    X, y = np.random.default_rng(0).normal(size=(24, 2)), np.arange(24) < 2
    assert all(bounded(random_state=seed).fit(X, y).risk_bound_ > 0.1 for seed in range(6))


def test_the_bound_is_kept_in_a_file_and_the_choice_can_be_trained_again(digits, tmp_path):
    X, y = digits[0][::10], digits[1][::10].astype(str)
    model = bounded().fit(X, y)
    save_model(model, tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").risk_bound_ == model.risk_bound_ < 0.2
    again = SRMClassifier(**model.best_params_).fit(X, y)
    np.testing.assert_allclose(again.decision_function(X), model.decision_function(X), atol=1e-6)
    assert not hasattr(again, "risk_bound_")
    assert plots.plot_path(model).axes[1].get_ylabel() == "prequential score"


@pytest.mark.parametrize(
    ("count", "parameters", "options", "message"),
    [
        (11, {}, {}, "11 examples are too few"),
        (30, {}, {"groups": np.arange(30) % 5}, "5 groups are too few"),
        (30, {}, {"sample_weight": np.ones(30)}, "no sample_weight"),
        (30, {"class_weight": "balanced"}, {}, "class_weight"),
    ],
)
def test_what_the_theorem_does_not_cover_is_refused(count, parameters, options, message):
    with pytest.raises(ValueError, match=message):
        bounded(**parameters).fit(*noisy(np.random.default_rng(0), count), **options)
