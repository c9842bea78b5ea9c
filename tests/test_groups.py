"""Whole groups are held out: against refits, and with everything else that `fit` offers."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from srm_nb import SRMClassifier, load_model, save_model
from srm_nb.engine import _blocks
from srm_nb.engine._budget import BUDGET
from srm_nb.srm._classifier import fitted_of

pytestmark = pytest.mark.filterwarnings("ignore:There are too few groups", "ignore:The best gamma")


def writers(seed, rows, features, n_groups, style=1.0):
    """Three classes, which each writer draws in a way of their own."""
    rng = np.random.default_rng(seed)
    y, groups = np.arange(rows) % 3, np.r_[np.arange(6) // 3, rng.integers(n_groups, size=rows - 6)]
    X = np.eye(3, features)[y] * 2 + style * rng.normal(size=(n_groups, 3, features))[groups, y]
    return X + 0.5 * rng.normal(size=X.shape), y, groups


def refits(X, y, groups, gamma, weights):
    targets, outputs = 2.0 * np.eye(3)[y] - 1, np.empty((len(y), 3))
    ridge = Ridge(gamma * weights @ np.sum((X - np.average(X, axis=0, weights=weights)) ** 2, axis=1))
    for out in groups == np.unique(groups)[:, None]:
        outputs[out] = ridge.fit(X[~out], targets[~out], weights[~out]).predict(X[out])
    return outputs, np.average(np.mean((targets - outputs) ** 2, axis=1), weights=weights)


@given(st.integers(0, 99), st.integers(20, 80), st.integers(1, 100), st.integers(2, 15))
def test_the_search_holds_groups_out_as_refits_do(seed, rows, features, n_groups):
    X, y, groups = writers(seed, rows, features, n_groups)
    X, y, groups = (np.r_[part, part[:4]] for part in (X, y, groups))  # Copies, of which two change group
    groups[-2:] = 1 - groups[-2:]
    weights, gammas = np.random.default_rng(seed).uniform(0.2, 3, len(y)), [1e-4, 0.03, 1]
    model = SRMClassifier(order=1, gamma=gammas).fit(X, y, weights, groups)
    outputs, losses = zip(*(refits(X, y, groups, gamma, weights) for gamma in gammas), strict=True)
    np.testing.assert_allclose(model.path_["loo_mse"], losses, rtol=1e-7)
    np.testing.assert_allclose(model.loo_decision_function_, outputs[model.best_index_], atol=1e-7)


@pytest.mark.parametrize("n_groups", [3, 150])
def test_landmarks_small_blocks_and_a_judged_sample(monkeypatch, n_groups):
    monkeypatch.setattr(_blocks, "_BLOCK_NUMBERS", 2000)
    monkeypatch.setattr(BUDGET, "judged_by_landmarks", 100)
    X, y, groups = writers(0, 400, 12, n_groups)
    model = SRMClassifier(order=2, gamma=np.geomspace(1e-3, 1, 12), n_landmarks=40).fit(X, y, groups=groups)
    (features,) = fitted_of(model).machine.features.maps
    oracle = Nystroem(lambda a, b: (1 + a @ b) ** 2 - 1, n_components=40).fit(features.landmarks)
    expected, _ = refits(
        oracle.transform(features.standard_inputs(X)), y, groups, model.best_params_["gamma"], np.ones(400)
    )
    np.testing.assert_allclose(model.loo_decision_function_, expected, atol=1e-4)


@pytest.mark.parametrize("structure", ["weight_decay", "pca", "obd", "early_stopping"])
def test_the_estimate_and_the_probabilities_are_for_new_groups(structure):
    X, y, groups = writers(1, 4000, 30, 120)
    known = groups < 15
    model = SRMClassifier(structure, order=2).fit(X[known], y[known], groups=groups[known])
    error, (low, high) = 1 - model.score(X[~known], y[~known]), model.error_interval_
    assert low < error < high and model.known_group_error_ < model.error_estimate_ - 0.05
    assert model.predict_proba(X[~known]).max(axis=1).mean() == pytest.approx(1 - error, abs=0.12)
    assert np.mean(model.familiarity(X[~known]) < 0.05) < 0.15


def test_each_group_is_reported_and_saved(tmp_path):
    X, y, groups = writers(0, 300, 5, 12)
    names = np.array(list("abcdefghijkl"))[groups]
    save_model(SRMClassifier().fit(X, y, groups=pd.Series(names, index=y)), tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    wrong = pd.Series(model.loo_decision_function_.argmax(axis=1) != y).groupby(names)
    assert model.group_report_.to_dict() == {
        "examples": wrong.size().to_dict(),
        "error": wrong.mean().to_dict(),
    }
    alone = SRMClassifier(**model.best_params_).fit(X, y)
    assert model.known_group_error_ == pytest.approx(alone.path_["loo_error"].item())
    assert not hasattr(alone, "group_report_") and not hasattr(alone, "known_group_error_")


def test_dates_and_pairs_can_name_groups(tmp_path):
    X, y, groups = writers(0, 60, 3, 4)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(groups, "D")
    for names in (days, days.date, pd.Series([("site", group) for group in groups])):
        save_model(SRMClassifier().fit(X, y, groups=names), tmp_path / "model.npz")
        assert (
            load_model(tmp_path / "model.npz").group_report_["examples"].tolist()
            == np.bincount(groups).tolist()
        )


def test_a_group_for_each_row_is_leave_one_out():
    X, y, _ = writers(0, 60, 5, 60)
    grouped, plain = SRMClassifier().fit(X, y, groups=range(60)), SRMClassifier().fit(X, y)
    pd.testing.assert_frame_equal(grouped.path_, plain.path_, rtol=1e-7)


def test_metadata_routing():
    X, y, groups = writers(0, 200, 5, 12)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), SRMClassifier().set_fit_request(groups=True))
        found = cross_validate(
            pipeline, X, y, cv=GroupKFold(3), params={"groups": groups}, return_estimator=True
        )
    assert sum(len(fold[-1].group_report_) for fold in found["estimator"]) == 2 * 12


def test_thin_evidence_is_said():
    X, y, groups = writers(0, 90, 5, 4)
    with pytest.warns(UserWarning, match="too few groups, 4"):
        SRMClassifier().fit(X, y, groups=groups)
    with pytest.warns(UserWarning, match="occur in only one group: 2"):
        SRMClassifier().fit(X, y, groups=np.where(y == 2, 0, groups))
    with pytest.warns(UserWarning, match="only one group, so no error can be estimated"):
        assert SRMClassifier().fit(X, y, groups=y).score(X, y) > 0.8


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2] * 5, r"shape \(10,\), but X has 12 rows"),
        ("writer", "12 rows"),
        ([1.0, np.nan] * 6, "missing values, first in row 1"),
        (["a", "b", None] * 4, "missing values, first in row 2"),
        (pd.Series(["a", "b", pd.NA] * 4, dtype="string"), "missing values"),
        (["a", "b", ""] * 4, "missing values"),
        (["a"] * 12, "only one group, 'a'"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        SRMClassifier().fit(*writers(0, 12, 3, 2)[:2], groups=groups)
