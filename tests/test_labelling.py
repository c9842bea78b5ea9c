"""The forecast, suggestions and unlabelled images, in Python and on the command line."""

import io
import shutil
import warnings
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from srm_nb import SRMClassifier, load_digits, load_model, save_model, suggest
from srm_nb.cli import main
from srm_nb.labelling._learning_curves import learnt_shares
from srm_nb.srm import ridge_learning_curve

DIGITS, LABELS = load_digits()
POOL, TRUTH, TEST = DIGITS[::3], LABELS[::3], np.s_[1::3]


def pixels(**options):
    return SRMClassifier(views="pixels", **options)


def test_the_loop_beats_random_labels_and_knows_its_error(tmp_path):
    asked = suggest(POOL, 30)
    while len(asked) < 70:
        asked = np.append(asked, suggest(POOL, 10, pixels().fit(POOL[asked], TRUTH[asked])))
    model = pixels().fit(POOL[asked], TRUTH[asked], unlabelled=POOL)
    error, (low, high) = 1 - model.score(DIGITS[TEST], LABELS[TEST]), model.error_interval_
    draws = [np.random.default_rng(seed).choice(len(POOL), 70, replace=False) for seed in range(3)]
    at_random = np.mean(
        [1 - pixels().fit(POOL[rows], TRUTH[rows]).score(DIGITS[TEST], LABELS[TEST]) for rows in draws]
    )
    assert len(set(asked)) == 70 and model.n_unlabelled_ > 500 and error < 0.55 * at_random
    assert low < error < high < error + 0.12
    assert model.error_estimate_ < pixels().fit(POOL[asked], TRUTH[asked]).error_estimate_ / 2
    with pytest.warns(UserWarning, match="harder than most of the pool"):
        suggest(POOL, 5, pixels().fit(POOL[asked], TRUTH[asked]))
    with warnings.catch_warnings(record=True, action="always") as said:
        for fitted in [model, *(pixels().fit(POOL[rows], TRUTH[rows]) for rows in draws)]:
            suggest(POOL, 5, fitted)
    assert not any("harder" in str(each.message) for each in said)
    with pytest.raises(ValueError, match="not a random sample"):
        model.forecast(140)
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert np.array_equal(loaded.predict_proba(POOL), model.predict_proba(POOL))
    assert np.array_equal(suggest(POOL, 5, loaded), suggest(POOL, 5, model))


@pytest.mark.parametrize("kind", ["unequal", "strangers", "empty boxes"])
def test_a_real_pool_does_no_harm(kind):
    rng, known = np.random.default_rng(0), np.flatnonzero(LABELS < 8)[::25]
    pool = {
        "unequal": POOL[(TRUTH < 4) | ((TRUTH < 8) & (rng.random(len(POOL)) < 0.1))],
        "strangers": POOL,
        "empty boxes": np.concatenate([POOL[TRUTH < 8], np.zeros((500, 16, 16))]),
    }[kind]
    test = np.flatnonzero((4 if kind == "unequal" else 8) > LABELS)[1::3]
    alone, helped = (pixels().fit(DIGITS[known], LABELS[known], unlabelled=each) for each in (None, pool))
    assert helped.score(DIGITS[test], LABELS[test]) > alone.score(DIGITS[test], LABELS[test]) - 0.01
    np.testing.assert_allclose(helped.familiarity(DIGITS[::50]), alone.familiarity(DIGITS[::50]))


def test_guesses_do_not_flatter_the_estimate():
    labels = np.random.default_rng(0).permutation(np.arange(80) % 4)
    with pytest.warns(UserWarning, match="left out, since they did not lower"):
        model = pixels().fit(DIGITS[::25], labels, unlabelled=POOL)
    assert model.n_unlabelled_ == 0 and model.error_interval_[0] < 0.75 < model.error_interval_[1]


@pytest.mark.filterwarnings("ignore:Most classes have only one")
@pytest.mark.parametrize(
    ("step", "options", "arguments"),
    [
        (200, {}, {}),
        (40, {"local": False, "order": 1}, {}),
        (20, {"views": "pixels", "class_weight": "balanced"}, {"groups": np.arange(100) % 10}),
    ],
)
def test_a_pool_helps_in_other_settings(step, options, arguments):
    X, y = DIGITS[::step], LABELS[::step]
    pools = None, da.from_array(POOL, chunks=(200, 16, 16))
    alone, helped = (SRMClassifier(**options).fit(X, y, unlabelled=pool, **arguments) for pool in pools)
    assert helped.score(DIGITS[1::9], LABELS[1::9]) > alone.score(DIGITS[1::9], LABELS[1::9])
    assert helped.loo_decision_function_.shape == (len(y), 10)


@pytest.mark.parametrize("options", [{}, {"n_landmarks": 20}, {"order": 1, "beta": 0, "local": False}])
def test_suggestions_skip_what_is_labelled(options):
    rng, known = np.random.default_rng(0), np.s_[::3] if "order" in options else np.s_[::20]
    model, new = SRMClassifier(**options).fit(DIGITS[known], LABELS[known]), DIGITS[1::300]
    copies = [DIGITS[known]] + [
        DIGITS[known] + rng.normal(0, 0.01, (100, 16, 16)) for _ in range(not options)
    ]
    pool = np.concatenate([new, new, *copies])
    assert sorted(suggest(pool, len(new), model) % len(new)) == list(range(len(new)))
    assert suggest(pool, len(new), model).max() < 2 * len(new)


def test_empty_boxes_do_not_crowd_a_batch():
    pool = np.concatenate([POOL, np.random.default_rng(0).normal(0, 0.01, (300, 16, 16))])
    for model in (None, SRMClassifier().fit(DIGITS[1::40], LABELS[1::40])):
        assert suggest(pool, 20, model).max() < len(POOL)


@settings(deadline=None, derandomize=True, max_examples=15)
@given(st.integers(1, 30), st.integers(1, 6), st.integers(0, 5), st.booleans())
def test_a_batch_has_the_size_asked_for_and_follows_its_seed(count, width, seed, with_model):
    rows = np.random.default_rng(seed).normal(size=(50, width))
    model = SRMClassifier().fit(rows[30:], np.arange(20) % 2) if with_model else None
    batch = suggest(rows[:30], count, model, seed)
    assert len(set(batch)) == count and np.array_equal(batch, suggest(rows[:30], count, model, seed))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: suggest(POOL[:0], 1), "pool is empty"),
        (lambda model: suggest([], 1, model), "pool is empty"),
        (lambda model: suggest("folder", 1), "must be images"),
        (lambda model: suggest(POOL[:5], 6), "the pool has only 5"),
        (lambda model: suggest(POOL, 0.5), "whole number"),
        (lambda model: suggest(POOL[:, 1:], 5, model), r"pool does not suit.*\(15, 16\)"),
        (lambda model: suggest(POOL * np.nan, 5, model), "NaN"),
        (lambda model: pixels().fit(POOL, TRUTH, unlabelled=POOL[:0]), "unlabelled is empty"),
        (
            lambda model: pixels().fit(POOL, TRUTH, unlabelled=POOL[:, 1:]),
            r"unlabelled does not suit.*\(15, 16\)",
        ),
        (lambda model: model.forecast([200, 1000]), "too far ahead.*400"),
        (lambda model: model.forecast(5), "too few for 10 classes"),
        (lambda model: model.forecast([]), "whole numbers"),
        (lambda model: pixels(n_landmarks=50).fit(POOL, TRUTH).forecast(), "landmarks"),
        (lambda model: model.forecast("many"), "whole numbers"),
        (lambda model: ridge_learning_curve([1, 2], [1], 10, 0.1), "one length"),
    ],
)
def test_bad_requests_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(pixels().fit(DIGITS[::20], LABELS[::20]))


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({"views": "pixels"}, None),
        ({"views": "pixels"}, np.arange(200) % 20),
        ({"order": 1, "local": False, "structure": "pca"}, None),
    ],
)
def test_the_forecast_covers_what_more_labels_give(options, groups, tmp_path):
    model = SRMClassifier(**options).fit(DIGITS[::10], LABELS[::10], groups=groups)
    save_model(model, tmp_path / "model.npz")
    table = load_model(tmp_path / "model.npz").forecast([50, 200, 666])
    error = 1 - SRMClassifier(**options).fit(POOL, TRUTH).score(DIGITS[TEST], LABELS[TEST])
    assert table.error.is_monotonic_decreasing and table.error[1] == model.error_estimate_
    assert table.low[2] < error < table.high[2] and table.high[2] < table.high[1]
    assert list(table)[:4] == ["examples", "error", "low", "high"]
    assert groups is None or list(table.groups) == [5, 20, 67]


def test_noise_is_not_forecast_away():
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 2
    rows = rng.normal(size=(600, 3)) + np.outer(2 * labels, [1, 0, 0])
    assert SRMClassifier().fit(rows, labels).forecast(2400).error[0] == pytest.approx(0.159, abs=0.035)


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.integers(2, 50), st.integers(1, 40))
def test_the_theory_gives_least_squares_in_closed_form(inputs, spare):
    noise = ridge_learning_curve(
        [*np.geomspace(1, 0.1, inputs), 0], [*np.ones(inputs), 0.3], inputs + spare, 1e-9
    )
    assert noise[0] == pytest.approx(0.3 * (inputs + spare) / spare, rel=1e-5)
    assert learnt_shares(np.ones(inputs + spare), inputs, 1e-9).sum() == pytest.approx(inputs)


@pytest.mark.parametrize("mixed", [False, True])
def test_from_an_unlabelled_folder_to_a_sorted_one(mixed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (pool := tmp_path / "pool").mkdir()
    for k in range(0, 2000, 8):
        Image.fromarray(np.uint8(255 - 255 * np.pad(DIGITS[k], 4 + mixed * (k % 3)))).save(pool / f"{k}.png")
    before = {path: path.read_bytes() for path in pool.iterdir()}

    def run(command):
        assert main(command.split()) == 0
        return capsys.readouterr().out

    def label(sources):
        for source in map(Path, sources):
            (folder := tmp_path / "labelled" / str(LABELS[int(source.stem)])).mkdir(
                parents=True, exist_ok=True
            )
            shutil.copy(source, folder)

    first = pd.read_csv(io.StringIO(run("suggest pool --count 30")))
    label(first.source)
    assert "30 images" in run("fit labelled --out model.npz")
    second = pd.read_csv(io.StringIO(run("suggest pool --count 10 --model model.npz")))
    assert len({*first.source, *second.source}) == 40
    label(second.source)
    assert "210 used in training" in run(
        "fit labelled --unlabelled pool --out model.npz --report report.html"
    )
    assert "There is no forecast" in (tmp_path / "report.html").read_text()
    run("predict model.npz pool --sort-into sorted")
    assert (
        np.mean([int(path.parent.name) == LABELS[int(path.stem)] for path in tmp_path.glob("sorted/*/*")])
        > 0.95
    )
    assert before == {path: path.read_bytes() for path in pool.iterdir()}
    assert main(["suggest", "pool", "--count", "251"]) == 1 and "only 250" in capsys.readouterr().err


def test_the_report_says_what_twice_the_labels_give(tmp_path):
    np.savez(tmp_path / "digits.npz", X=DIGITS[::20], y=LABELS[::20])
    assert (
        main(
            [
                "fit",
                str(tmp_path / "digits.npz"),
                "--out",
                str(tmp_path / "m.npz"),
                "--report",
                str(tmp_path / "r.html"),
            ]
        )
        == 0
    )
    error = load_model(tmp_path / "m.npz").forecast(200).error[0]
    assert f"Twice the labels would give about {error:.1%}" in (tmp_path / "r.html").read_text()
