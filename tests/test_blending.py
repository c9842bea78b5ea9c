"""The weights of the views, and the error estimate after learning them."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from srm_nb import SRMClassifier, load_model, save_model
from srm_nb.capacity._blending import Blend, Weights
from srm_nb.capacity._examples import Examples, distinct_examples
from srm_nb.capacity._learner import Grid
from srm_nb.capacity._search import search
from srm_nb.capacity._solvers import fit_view
from srm_nb.kernels import Inputs, Stage
from srm_nb.kernels._symmetry import Cauchy


@dataclass(frozen=True)
class Columns(Stage, name="test_columns"):
    start: int

    def __call__(self, rows):
        return rows[:, self.start : self.start + 3]


VIEWS = tuple(Cauchy(Inputs("grey", (Columns(3 * k),)), name=f"view{k}") for k in range(12))


@given(st.integers(0, 2**32 - 1), st.integers(0, 2), st.booleans())
def test_the_gradient_is_that_of_finite_differences(seed, factors, grouped):
    rng = np.random.default_rng(seed)
    groups = np.r_[0:8, rng.integers(8, size=32)] if grouped else None
    X, labels, weights = rng.normal(size=(40, 15)), np.arange(40) % 3, rng.uniform(1, 3, 40)
    examples, _ = distinct_examples(X, labels, weights, groups=groups)
    blend = Blend(VIEWS[:3], VIEWS[3 : 3 + factors])
    start = Weights.of(blend, examples, {view: fit_view(view, examples)[1] for view in blend.views})
    logs = start.logs + rng.normal(size=len(start.logs)) / 2 + np.eye(len(start.logs))[-1] * 2
    slopes = [approx_fprime(logs, lambda at: start.objective(at)[0], step) for step in (0.02, -0.02)]
    np.testing.assert_allclose(start.objective(logs)[1], np.mean(slopes, axis=0), atol=2e-3)


def test_the_views_that_tell_the_class_get_the_weight():
    X = np.random.default_rng(0).normal(size=(400, 36))
    labels = (X[:, 6] + X[:, 21] > 0).astype(int)
    features = search(Grid([], blend=Blend(VIEWS)), Examples.in_order(X, labels, 2)).learnt.features
    shares = features.shares()
    assert set(list(shares)[:2]) == {VIEWS[2], VIEWS[7]} and shares[VIEWS[2]] + shares[VIEWS[7]] > 0.9


def test_weights_that_are_learnt_from_noise_do_not_lower_the_estimate():
    """With random labels every classifier errs half the time."""
    seen, corrected = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        examples = Examples.in_order(rng.normal(size=(60, 36)), rng.integers(2, size=60), 2)
        choice = search(Grid([], gammas=[0.003], blend=Blend(VIEWS)), examples)
        seen.append(choice.table["loo_error"][choice.row])
        corrected.append(seen[-1] + choice.bias)
    assert np.mean(seen) < 0.44 and np.mean(corrected) == pytest.approx(0.5, abs=0.04)


def test_the_formula_trains_the_same_model_in_any_order_of_the_rows(digits):
    X, y = (part[::7] for part in digits)
    model, order = SRMClassifier().fit(X, y), np.random.default_rng(0).permutation(len(y))
    assert SRMClassifier().fit(X[order], y[order]).best_params_["views"] == model.best_params_["views"]
    again = SRMClassifier(**model.best_params_).fit(X, y)
    np.testing.assert_allclose(
        *(each.decision_function(digits[0][1::50]) for each in (model, again)), atol=1e-8
    )
    assert sum(model.view_weights_.values()) == pytest.approx(1)


def test_tight_crops_that_differ_only_in_size_are_told_apart(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(120) % 3
    coins = []
    for side in 150 + 20 * labels + rng.integers(-6, 7, 120):
        radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
        coin = 200 - 120 * np.clip(8 * (1 - radius), 0, 1) + 30 * radius * rng.normal()
        coins.append(np.uint8(coin.clip(0, 255))[::3, ::3])
    model = SRMClassifier().fit(coins[:60], labels[:60])
    save_model(model, tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").score(coins[60:], labels[60:]) == 1
    assert next(iter(model.view_weights_)) == "size"


def test_pictures_that_a_patch_view_cannot_tell_apart_need_no_decay(digits):
    """Most digits have no marks, so their rows of the kernel differ only by rounding."""
    X, y = (part[::10].copy() for part in digits)
    X = np.pad(X, ((0, 0), (8, 0), (0, 0)))
    X[y % 2 == 1, 1:3, 7:9] = 1
    model = SRMClassifier(views="marks * (1 + 7 * marks)", gamma=0).fit(X[::2], y[::2] % 2)
    assert model.score(X[1::2], y[1::2] % 2) > 0.95


def test_with_two_a_class_no_fold_leaves_an_example_alone_in_its_class(digits, monkeypatch):
    sizes, among = set(), Weights.among

    def counting(self, rows):
        sizes.update(np.unique_counts(self.labels[rows]).counts.tolist())
        return among(self, rows)

    monkeypatch.setattr(Weights, "among", counting)
    SRMClassifier().fit(digits[0][::100], digits[1][::100])
    assert sizes == {2}
