import _thread
import os
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_config
from scipy.optimize import linprog
from scipy.stats import ks_2samp, kstest

from srm_nb.stepwise import (
    BlockModel,
    ToyModel,
    learning_curve,
    sample_version_space,
    simulate_learning_curve,
)


def task(p, n, seed=0, narrowest=1.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((p, n)) * np.geomspace(1, narrowest, n)
    return with_both_labels(X * np.sign(X @ rng.standard_normal(n))[:, None])


def with_both_labels(walls):
    y = (-1) ** np.arange(len(walls))
    return walls * y[:, None], y


def assert_fits(students, X, y):
    assert (students @ X.T * y > 0).all()
    np.testing.assert_allclose((students**2).sum(axis=1), X.shape[1])


@pytest.mark.parametrize(
    ("p", "n", "narrowest"), [(10, 2, 1), (8, 3, 0.01), (12, 5, 0.1), (3, 6, 1), (40, 3, 1), (6, 8, 0.1)]
)
def test_distribution_is_that_of_rejection_sampling(p, n, narrowest):
    X, y = task(p, n, narrowest=narrowest)
    rng = np.random.default_rng(1)
    guesses = rng.standard_normal((600_000, n))
    guessed = guesses[(guesses @ X.T * y > 0).all(axis=1)][:20_000]
    guessed *= np.sqrt(n) / np.linalg.norm(guessed, axis=1, keepdims=True)
    assert len(guessed) > 500
    played = sample_version_space(X, y, 60_000)[::6]
    for direction in [*np.eye(n), guessed.mean(axis=0), X[0]]:
        assert ks_2samp(guessed @ direction, played @ direction).pvalue > 1e-4


def test_orthant_in_many_dimensions_has_the_moments_of_a_folded_gaussian():
    students = sample_version_space(*with_both_labels(np.eye(60)), 10_000)
    folded = np.abs(np.random.default_rng(0).standard_normal((50_000, 60)))
    folded *= np.sqrt(60) / np.linalg.norm(folded, axis=1, keepdims=True)
    assert students.mean() == pytest.approx(folded.mean(), abs=0.002)
    assert (students < 0.05).mean() == pytest.approx((folded < 0.05).mean(), rel=0.03)


@pytest.mark.parametrize("opening", [1e-3, 1e-9])
def test_thin_wedge_is_filled_evenly(opening):
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3)))[0]
    X, y = with_both_labels(np.array([[opening, 1, 0], [opening, -1, 0], [1, 0, 0]]) @ rotation)
    students = sample_version_space(X, y, 10_000)
    assert_fits(students, X, y)
    along, across, free = rotation @ students[::5].T
    assert kstest(across / along / opening, "uniform", (-1, 2)).pvalue > 1e-3
    assert kstest(free / np.sqrt(3), "uniform", (-1, 2)).pvalue > 1e-3


def test_copies_of_examples_change_neither_the_distribution_nor_the_mixing():
    X, y = task(40, 10)
    copies = np.where(np.arange(40) % 2, 200, 1)
    once = sample_version_space(X, y, 4000)
    repeated = sample_version_space(np.repeat(X, copies, axis=0), np.repeat(y, copies), 4000)
    assert (abs(once.mean(axis=0) - repeated.mean(axis=0)) < 0.15 * once.std(axis=0)).all()
    assert max(np.corrcoef(weight[1:], weight[:-1])[0, 1] for weight in repeated.T) < 0.6


@settings(max_examples=100)
@given(st.integers(2, 150), st.integers(1, 30), st.integers(0, 10**6), st.floats(-6, 0), st.floats(0, 150))
def test_every_student_fits_at_any_scale(p, n, seed, log_narrowest, log_scale):
    X, y = task(p, n, seed, 10**log_narrowest)
    X *= 10 ** np.random.default_rng(seed).uniform(-2 * log_scale, 2 * log_scale, (p, 1))
    assert_fits(sample_version_space(X, y, 20, seed), X, y)


@settings(max_examples=100)
@given(st.integers(2, 10), st.integers(0, 10**6), st.booleans())
def test_refuses_exactly_what_a_linear_program_cannot_separate(n, seed, on_a_grid):
    rng = np.random.default_rng(seed)
    X, y = with_both_labels(rng.choice([-1.0, 1.0], (2 * n, n)) if on_a_grid else rng.normal(size=(2 * n, n)))
    if linprog(np.zeros(n), -X * y[:, None], -np.ones(2 * n), bounds=(None, None)).success:
        assert_fits(sample_version_space(X, y, 5), X, y)
    else:
        with pytest.raises(ValueError, match="linearly separable"):
            sample_version_space(X, y, 5)


def test_digit_images_with_their_own_labels(digits):
    images, labels = digits
    pair = np.isin(labels, [3, 8])
    X = images[pair].reshape(pair.sum(), -1)
    assert_fits(sample_version_space(X, labels[pair], 20), X, np.where(labels[pair] == 8, 1, -1))


@pytest.mark.parametrize(
    ("X", "y", "n_samples", "message"),
    [
        ([[1, 2], [1, 2]], [1, -1], 1, "not linearly separable"),
        ([[1, 2, 3], [1, 2, 3]], [1, -1], 1, "not linearly separable"),
        ([[1, 2], [0, 0]], [1, -1], 1, "row 1 of X is zero"),
        ([[1, 2], [3, np.nan]], [1, -1], 1, "NaN"),
        (np.eye(3), [-1, 0, 1], 1, "two classes, but it has 3"),
        (np.eye(2), [1, 1], 1, "two classes, but it has 1"),
        (np.eye(3), [1, -1], 1, "inconsistent numbers"),
        (np.eye(2), [1, -1], 0, "n_samples"),
        (*with_both_labels(np.eye(2049, dtype=np.int8)), 1, "at most 2,048"),
    ],
)
def test_bad_data_is_named(X, y, n_samples, message):
    with pytest.raises(ValueError, match=message):
        sample_version_space(X, y, n_samples)


def test_seed_decides_the_students():
    X, y = task(60, 20)
    first, again, other = (sample_version_space(X, y, 50, seed) for seed in (3, 3, 4))
    assert np.array_equal(first, again) and not np.allclose(first, other)


IN_THREADS = """
import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_info
from srm_nb.stepwise import sample_version_space

X = np.random.default_rng(0).standard_normal((400, 150))
arguments, before = (X, np.sign(X[:, 0]), 20), threadpool_info()
draws = Parallel(2, backend="threading")(delayed(sample_version_space)(*arguments) for _ in range(6))
assert threadpool_info() == before
assert all(np.array_equal(draw, sample_version_space(*arguments)) for draw in draws)
"""


def test_calls_in_threads_agree_and_leave_a_threaded_blas_as_it_was():
    subprocess.run(
        [sys.executable, "-c", IN_THREADS], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}, check=True
    )


def test_memory_for_many_examples_is_a_small_multiple_of_the_data():
    sample_version_space(*task(5, 2), 1)  # Compiling takes memory too.
    X, y = task(100_000, 20)
    tracemalloc.start()
    students = sample_version_space(X, y, 300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes
    assert_fits(students[::30], X, y)


def test_ctrl_c_stops_a_long_run():
    X, y = task(1000, 100)
    sample_version_space(X, y, 1)
    timer = threading.Timer(0.3, _thread.interrupt_main)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore Ctrl-C.
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            sample_version_space(X, y, 500_000)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, inherited)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_simulation_is_identical_for_one_and_two_workers(backend):
    arguments = ToyModel(), [0.5, 2], 100, 4
    with parallel_config(backend=backend):
        shared = simulate_learning_curve(*arguments, n_jobs=2)
    pd.testing.assert_frame_equal(simulate_learning_curve(*arguments, n_jobs=1), shared, check_exact=True)


@pytest.mark.parametrize(
    "model", [ToyModel(0.5, 0.05, 0), ToyModel(0.5, 0.05, 1), BlockModel([0.25, 0.25, 0.5], [1, 0.2, 0.01])]
)
def test_simulation_agrees_with_the_theory(model):
    simulated, theory = simulate_learning_curve(model, [0, 1, 4], 80, 40), learning_curve(model, [0, 1, 4])
    for name in theory.columns[1:]:
        assert (abs(simulated[name] - theory[name]) < 4 * simulated[f"{name}_se"] + 0.005).all(), name


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"n_inputs": 15}, "whole blocks"), ({"n_sets": 1}, "n_sets"), ({"alphas": 1e9}, "at most")],
)
def test_bad_simulation_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        simulate_learning_curve(ToyModel(), **({"alphas": 1} | arguments))
