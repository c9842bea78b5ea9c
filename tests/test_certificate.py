import contextlib
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from srm_nb.srm import certify


def noisy(rng, count):
    X = rng.normal(size=(count, 2))
    return X, (X[:, 0] + rng.normal(size=count) > 0).astype(int)


def mean_error(classifier, X, y):
    return 1 - classifier.predict_proba(X)[y[:, None] == classifier.classes_].sum() / len(y)


def test_600_digits_get_a_small_true_bound(digits):
    images, labels = digits
    train, test = np.split(np.random.default_rng(1).permutation(2000)[:1200], 2)
    certificate = certify(images[train], labels[train])
    assert mean_error(certificate.classifier, images[test], labels[test]) < certificate.bound < 0.06


def test_violations_are_as_rare_as_promised():
    # A low confidence makes violations common enough to count.
    rng = np.random.default_rng(0)
    test, slack = noisy(rng, 2000), []
    for _ in range(60):
        certificate = certify(*noisy(rng, 90), confidence=0.7)
        slack.append(certificate.bound - mean_error(certificate.classifier, *test))
    assert np.mean(np.less(slack, 0)) <= 0.3 and np.mean(slack) < 0.12


@pytest.mark.parametrize("method", ["pac_bayes", "hold_out"])
def test_memorising_random_labels_proves_nothing(method):
    rng = np.random.default_rng(0)
    assert certify(rng.normal(size=(150, 300)), rng.integers(2, size=150), method=method).bound > 0.5


@pytest.mark.parametrize("method", ["pac_bayes", "hold_out"])
def test_columns_in_another_order_are_refused(method):
    X, y = noisy(np.random.default_rng(0), 60)
    classifier = certify(pd.DataFrame(X, columns=["a", "b"]), y, method=method).classifier
    with pytest.raises(ValueError, match="same order"):
        classifier.predict(pd.DataFrame(X, columns=["b", "a"]))


def test_predictions_are_fresh_draws_from_predict_proba():
    X, y = noisy(np.random.default_rng(0), 60)
    classifier = pickle.loads(pickle.dumps(certify(X, np.array(["no", "yes"])[y]).classifier))
    shares = classifier.predict_proba(X)[:, 1]
    doubtful = np.abs(shares - 0.5).argmin()
    answers = [classifier.predict(X[[doubtful]])[0] for _ in range(300)]
    assert 0.2 < shares[doubtful] < 0.8
    assert answers.count("yes") / 300 == pytest.approx(shares[doubtful], abs=0.09)
    with pytest.raises(ValueError, match="1 features"):
        classifier.predict(X[:, :1])
    with pytest.raises(ValueError, match="NaN"):
        classifier.predict(X * np.nan)


def test_hold_out_is_the_exact_binomial_bound():
    certificate = certify(*noisy(np.random.default_rng(0), 90), method="hold_out", confidence=0.9)
    exact = binomtest(certificate.mistakes, 30, alternative="less").proportion_ci(0.9).high
    assert certificate.bound == pytest.approx(exact)
    assert len(certificate.classifier.loo_decision_function_) == 60


def test_copies_are_flagged():
    X, y = noisy(np.random.default_rng(0), 30)
    with pytest.warns(UserWarning, match="30 rows repeat"):
        certify(np.tile(X, (2, 1)), np.tile(y, 2))


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (11, {}, "too few"),
        (30, {"confidence": 95}, "between 0 and 1"),
        (30, {"method": "vc"}, "method"),
        (30, {"groups": np.arange(30) % 5}, "5 groups are too few"),
        (30, {"image_shape": (4, 4)}, "shape"),
    ],
)
def test_bad_input(count, options, message):
    with pytest.raises(ValueError, match=message):
        certify(*noisy(np.random.default_rng(0), count), **options)


@pytest.mark.parametrize("method", ["pac_bayes", "hold_out"])
def test_rows_sorted_by_class_get_a_true_bound(method):
    # Labels that ignore X cannot be predicted with an error under their rate.
    rng, bounds = np.random.default_rng(0), []
    for _ in range(60):
        y = np.sort(rng.random(200) < 0.045)
        with contextlib.suppress(ValueError):
            bounds.append(certify(rng.normal(size=(200, 3)), y, method=method).bound)
    assert len(bounds) > 55 and np.mean(np.less(bounds, 0.045)) <= 0.1


@pytest.mark.parametrize("method", ["pac_bayes", "hold_out"])
@pytest.mark.parametrize("given", [False, True])
def test_near_copies_of_random_labels_prove_nothing(method, given):
    rng, original = np.random.default_rng(0), np.arange(240) // 4
    X = rng.normal(size=(60, 30))[original] + rng.normal(0, 0.3 if given else 0.02, (240, 30))
    certificate = certify(
        X, rng.integers(2, size=60)[original], method=method, groups=original if given else None
    )
    assert certificate.bound > 0.5 and certificate.trials == (45 if method == "pac_bayes" else 20)


@pytest.mark.parametrize("method", ["pac_bayes", "hold_out"])
def test_groups_give_a_bound_that_holds_on_new_groups(method):
    rng, groups = np.random.default_rng(0), np.arange(4000) // 4
    y = rng.integers(2, size=4000)
    X = rng.normal(size=(4000, 2)) + rng.normal(size=(1000, 2))[groups] + 3 * y[:, None]
    certificate = certify(X[:600], y[:600], groups=groups[:600], method=method)
    assert np.mean(certificate.classifier.predict(X[600:]) != y[600:]) < certificate.bound < 0.25


def test_a_split_that_takes_away_the_rare_class_is_named():
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) == 0
    with pytest.raises(ValueError, match="more examples of the rare class"):
        for seed in range(30):
            certify(X, y, method="hold_out", random_state=seed)
