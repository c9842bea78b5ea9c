"""The error interval and the probabilities."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from srm_nb import SRMClassifier
from srm_nb.capacity._examples import Examples
from srm_nb.capacity._hold_outs import Losses
from srm_nb.capacity._search import bias_of_table
from srm_nb.trust._error_estimate import estimate_error
from srm_nb.trust._probabilities import fit_sharpness, probabilities

seeds = st.integers(0, 2**32 - 1)


def estimate_winner(mistakes, losses, chosen, weights, n_classes=np.inf, turn=None):
    examples = Examples.in_order(losses, np.zeros(len(losses), int), 1)
    examples = replace(examples, weights=weights, turn=examples.turn if turn is None else turn)
    bias = bias_of_table(Losses(losses, mistakes), examples)
    return estimate_error(mistakes[:, chosen], weights, bias, n_classes)[:2]


@given(seeds, st.integers(2, 600), st.integers(1, 30), st.sampled_from([0, 0.02, 0.5, 1]))
def test_interval_holds_the_estimate_in_any_row_order(seed, rows, candidates, rate):
    rng = np.random.default_rng(seed)
    losses, weights, order = rng.random((rows, candidates)), rng.random(rows) + 0.1, rng.permutation(rows)
    mistakes = losses > 1 - rate
    estimate, (low, high) = estimate_winner(mistakes, losses, 0, weights)
    assert 0 <= low <= estimate <= high <= 1 and low < high
    assert estimate >= np.average(mistakes[:, 0], weights=weights) - 1e-12
    again, interval = estimate_winner(mistakes[order], losses[order], 0, 7 * weights[order], turn=order)
    np.testing.assert_allclose([again, *interval], [estimate, low, high], atol=1e-9)


def test_interval_covers_the_winner_of_a_wide_search():
    covered = []
    for mistakes in np.random.default_rng(0).random((200, 200, 100)) < 0.2:
        low, high = estimate_winner(mistakes, 1.0 * mistakes, mistakes.sum(axis=0).argmin(), np.ones(200))[1]
        covered.append(low <= 0.2 <= high)
    assert np.mean(covered) > 0.93


def test_uneven_weights_widen_the_interval():
    mistakes = np.zeros((100, 1), bool)
    even, uneven = (
        estimate_winner(mistakes, 1.0 * mistakes, 0, weights)[1][1]
        for weights in [np.ones(100), np.repeat([1.0, 100.0], [90, 10])]
    )
    assert uneven > 4 * even


def test_an_error_above_guessing_is_not_believed():
    mistakes = np.ones((100, 1), bool)
    estimate, (low, high) = estimate_winner(mistakes, 1.0 * mistakes, 0, np.ones(100), n_classes=2)
    assert low < estimate == 0.5 and high == 1


@given(seeds, st.integers(2, 10), st.floats(0.5, 3), st.sampled_from([1e-2, 1, 100]))
def test_sharpness_maximises_the_likelihood(seed, classes, signal, scale):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=300)
    own = np.eye(classes)[labels]
    scores = scale * (signal * own + rng.normal(size=own.shape))
    rival = np.eye(classes)[np.where(own, -np.inf, scores).argmax(axis=1)]
    targets = own + (rival - own) * 0.5 / 301
    best = minimize_scalar(lambda x: -np.sum(targets * log_softmax(np.exp(x) * scores, 1)), bounds=(-9, 9))
    assert fit_sharpness(scores, labels, np.ones(300)) == pytest.approx(np.exp(best.x), rel=1e-3)


@given(seeds, st.integers(2, 40), st.sampled_from([0, 1e-18, 1e-9, 1, 1e9]))
def test_the_scale_of_the_weights_does_not_matter_and_the_winner_stays(seed, rows, scale):
    rng = np.random.default_rng(seed)
    labels, copies = rng.integers(3, size=rows), rng.integers(1, 4, size=rows)
    scores = scale * (np.eye(3)[labels] + rng.normal(size=(rows, 3)))
    sharpness = fit_sharpness(scores, labels, 1.0 * copies)
    assert sharpness == pytest.approx(fit_sharpness(scores, labels, 1e9 * copies), rel=1e-7)
    result = probabilities(scores, sharpness)
    np.testing.assert_allclose(result.sum(axis=1), 1)
    np.testing.assert_array_equal(result.argmax(axis=1), scores.argmax(axis=1))


def test_the_classifier_knows_its_error_on_new_digits(digits):
    images, labels = digits
    train = np.arange(2000) % 5 == 0
    model = SRMClassifier(order=1, beta=0, local=False).fit(images[train], labels[train])
    error = 1 - model.score(images[~train], labels[~train])
    assert model.error_interval_[0] < error < model.error_interval_[1]
    assert model.predict_proba(images[~train]).max(axis=1).mean() == pytest.approx(1 - error, abs=0.03)


def test_weights_act_as_copies_on_any_scale(digits):
    X, y, new = digits[0][::20], digits[1][::20], digits[0][1::20]
    copies, model = 1 + np.arange(100) % 3, SRMClassifier(local=False, beta=1, order=2)
    expected = model.fit(X.repeat(copies, axis=0), y.repeat(copies)).predict_proba(new), model.error_interval_
    for scale in (1, 1e-300, 5e307):
        np.testing.assert_allclose(model.fit(X, y, scale * copies).predict_proba(new), expected[0], atol=1e-7)
        assert model.error_interval_ == pytest.approx(expected[1])


@pytest.mark.filterwarnings("ignore:The images")
def test_one_huge_weight_gives_little_confidence(digits):
    model = SRMClassifier().fit(digits[0][::20], digits[1][::20], np.r_[1e12, np.ones(99)])
    confidence = model.predict_proba(digits[0][1::10]).max(axis=1).mean()
    assert (
        confidence < model.score(digits[0][1::10], digits[1][1::10]) + 0.05 and model.error_interval_[1] > 0.5
    )
