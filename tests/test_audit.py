"""The audit keeps its promise whatever the model says, and survives bad input."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from srm_nb import Audit, SRMClassifier
from srm_nb.piles._answers import Answers, keys_by_row
from srm_nb.piles._audit import Predicted, as_bytes

SIZE = 600
DOUBTS, GUESSES = expit(np.sort(np.random.default_rng(0).normal(-6, 3, SIZE))), np.arange(SIZE) % 3


def begun(seed=0, target=0.05, confidence=0.95, uncertainties=DOUBTS, answers=None):
    predicted = Predicted(GUESSES.astype(object), uncertainties, np.zeros(SIZE, bool))
    return Audit.begun(answers or Answers(keys_by_row(SIZE)), predicted, target, confidence, seed)


def finished(audit, truth, count=20):
    while not audit.done:
        audit.tell(rows := audit.ask(count), truth[rows])
    return audit


def with_wrong(rows):
    return (GUESSES + np.isin(np.arange(SIZE), rows)) % 3


@pytest.mark.parametrize("wrong", [np.arange(70), np.arange(0, SIZE, 8), np.arange(300, 380)])
def test_errors_that_the_model_never_expects_are_missed_no_more_than_stated(wrong):
    truth = with_wrong(wrong)
    audits = [finished(begun(seed, 0.1, 0.8), truth, 10) for seed in range(30)]
    assert (
        sum(np.mean((audit.labels != truth)[audit.accepted]) > 0.1 for audit in audits) <= 9
    )  # 6 are allowed
    counts = pd.concat(audit.class_counts.assign(truth=np.bincount(truth)) for audit in audits)
    assert counts.eval("low <= truth <= high").mean() > 0.9


def test_a_good_model_leaves_little_work_and_a_hopeless_one_stops_early():
    good = finished(begun(), with_wrong(np.flatnonzero(np.random.default_rng(1).random(SIZE) < DOUBTS)))
    assert good.reached and np.mean(good.accepted & ~good.checked) > 0.65
    bad = finished(begun(), with_wrong(np.arange(0, SIZE, 2)))
    assert not bad.reached and bad.checked.sum() <= 60 and np.array_equal(bad.accepted, bad.checked)
    assert "out of reach" in str(bad) and 0.3 < bad.proved_error <= 1 and not len(bad.ask())


def test_a_model_that_doubts_itself_wrongly_is_found_out():
    assert finished(begun(uncertainties=np.full(SIZE, 0.3)), GUESSES).reached


def test_skipping_the_wrong_ones_proves_nothing():
    audit, truth = begun(), with_wrong(np.arange(0, SIZE, 3))
    rows = audit.ask(400)
    audit.tell(easy := rows[truth[rows] == GUESSES[rows]], truth[easy])
    assert not audit.done and np.array_equal(audit.accepted, audit.checked)
    assert set(audit.ask(400 - len(easy))) == set(rows) - set(easy)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.integers(0, 5))
def test_a_saved_audit_goes_on_as_it_would_have(tmp_path_factory, counts, seed):
    audit, truth, path = (
        begun(seed),
        with_wrong(np.arange(500, SIZE, 7)),
        tmp_path_factory.mktemp("a") / "audit",
    )
    for count in counts:
        audit.tell(rows := audit.ask(count)[1:], truth[rows])
    audit.save(path)
    resumed = finished(Audit.load(path), truth)
    assert str(resumed) == str(finished(audit, truth)) and np.array_equal(resumed.accepted, audit.accepted)


def test_bad_input_leaves_the_audit_as_it_was(tmp_path):
    audit = begun()
    rows = audit.ask(3)
    before, unasked = as_bytes(audit), np.setdiff1d(np.arange(SIZE), rows)[0]
    for bad_rows, labels, cause in [
        ([rows[0], unasked], [0, 0], "was not asked for"),
        (rows, [0, 1, "2"], "must be a whole number, as the classes are"),
        (rows, [0, 1, np.nan], "label nan"),
        (rows, [0, 1], "3 rows and 2 labels"),
        (rows[[0, 0]], [0, 1], "more than once"),
        ([SIZE], [0], "no row 600"),
    ]:
        with pytest.raises(ValueError, match=cause):
            audit.tell(bad_rows, labels)
    with pytest.raises(ValueError, match="count must be"):
        audit.ask(0)
    assert as_bytes(audit) == before
    (tmp_path / "notes").write_text("no audit")
    with pytest.raises(ValueError, match="is not a saved audit"):
        Audit.load(tmp_path / "notes")


def test_new_classes_and_no_class_are_answers(digits):
    names = np.array(list("abcdefghij"))
    model = SRMClassifier(views="pixels").fit(digits[0][:1600:8], names[digits[1][:1600:8]])
    for target in (0, 1, 5, "0.05", np.nan):
        with pytest.raises(ValueError, match="target_error must lie between 0 and 1"):
            Audit(model, digits[0][:5], target)
    truth = np.where(digits[1] == 9, None, names[digits[1]])[1::4]
    audit = finished(Audit(model, digits[0][1::4], 0.1, random_state=0, known={0: "a"}), truth)
    counts = audit.class_counts
    assert audit.checked[0] and (audit.labels == truth)[audit.checked].all()
    assert counts.index[-2] == "i" and counts.index[-1] is None
    assert (counts["low"] <= 50).all() and (counts["high"] >= 50).all()


def test_tries_that_are_given_up_early_share_the_risk():
    """Each try stops at its first mistake, and a hundred of 600 labels are wrong."""
    truth, misses = with_wrong(np.arange(0, SIZE, 6)), 0
    for seed in range(40):
        answers = Answers(keys_by_row(SIZE))
        for _ in range(8):
            audit = begun(seed, 0.14, 0.7, np.full(SIZE, 1e-3), answers)
            while not audit.done and (audit.guesses == audit.labels)[audit.draws.drawn["row"]].all():
                audit.tell(rows := audit.ask(4), truth[rows])
            if audit.reached:
                misses += np.mean((audit.labels != truth)[audit.accepted]) > 0.14
                break
    assert 0 < misses <= 0.3 * 40


def test_undoing_an_unlucky_check_does_not_draw_again():
    audit, truth = begun(), with_wrong(np.arange(0, SIZE, 3))
    audit.tell(rows := audit.ask(20), truth[rows])
    audit.ask(20)
    audit.answers.undo()
    assert np.array_equal(audit.ask(20), rows) and audit.proved_error == 1


def test_counts_are_those_of_the_labels_and_stay_within_the_proof():
    truth = with_wrong(np.flatnonzero(np.random.default_rng(1).random(SIZE) < DOUBTS))
    audit = finished(begun(), truth)
    while len(rows := audit.ask_left_over(100)):
        audit.tell(rows, truth[rows])
    counts, most = audit.class_counts, round(audit.proved_error * SIZE)
    assert counts["count"].tolist() == np.bincount(audit.labels).tolist()
    assert (counts["count"] - counts["low"]).max() <= most >= (counts["high"] - counts["count"]).max()
    assert counts.assign(truth=np.bincount(truth)).eval("low <= truth <= high").all()


def test_a_second_audit_draws_afresh_and_never_what_the_model_has_learnt(digits):
    pile, truth = (part[::3] for part in digits)
    model = SRMClassifier(views="pixels").fit(digits[0][1::20], digits[1][1::20])
    assert len(set(Audit(model, pile).ask(100)) & set(Audit(model, pile).ask(100))) < 80
    first = Audit(model, pile, random_state=0)
    first.tell(rows := first.ask(100), truth[rows])
    refit = SRMClassifier(views="pixels").fit(pile[rows], (truth[rows] + 1) % 10)
    second = Audit(refit, pile, random_state=0)
    assert not set(second.ask(600)) & set(rows) and not second.covered[rows].any()
    assert "training pictures" in str(second)
    third = Audit(refit, pile, earlier=first)
    assert (
        third.checked[rows].all() and third.draws.risk + first.draws.risk < 0.05 and "attempt 2" in str(third)
    )
    with pytest.raises(ValueError, match="same pictures"):
        Audit(refit, pile[::-1], earlier=first)


def test_a_pile_that_is_checked_in_full_says_so():
    audit = begun(target=0.001)
    while len(rows := audit.ask_left_over(200)):
        audit.tell(rows, GUESSES[rows])
    assert str(audit) == "All 600 labels were checked."
