"""Effective samples per CPU second from version space: `sample_version_space` against hopsy."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import arviz
import hopsy
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks._record import record
from srm_nb.stepwise import ToyModel, sample_version_space
from srm_nb.stepwise._model import draw_task

N_INPUTS = 100
MODELS = {"isotropic": ToyModel(0.9, 1), "compressed": ToyModel(0.9, 0.01)}
# Each with its step size, if it takes one.
PROPOSALS = [
    ("TruncatedGaussian", None),
    ("UniformCoordinateHitAndRun", None),
    ("GaussianCoordinateHitAndRun", 1.0),
    ("GaussianCoordinateHitAndRun", 3.0),
    ("BilliardWalk", 1.0),
]
PILOT_SECONDS = 0.5
# Too short a chain understates the least effective size, so a slow one is run again for longer.
RUN_SECONDS, ENOUGH_SAMPLES = (8.0, 32.0), 100


def effective_rates(students: np.ndarray, seconds: float) -> np.ndarray:
    """ArviZ's bulk effective sample size of each weight, per second."""
    directions = students / np.linalg.norm(students, axis=1, keepdims=True)
    return np.array([arviz.ess(weight) / seconds for weight in directions.T])


def hopsy_rates(
    walls: np.ndarray,
    basis: np.ndarray,
    start: np.ndarray,
    proposal: tuple[str, float | None],
    seconds: float,
) -> np.ndarray:
    """Sample a standard Gaussian within `walls`, in the coordinates `w = basis @ u`. Set-up is not timed."""
    name, step_size = proposal
    gaussian = hopsy.Gaussian(np.zeros(N_INPUTS), np.linalg.inv(basis.T @ basis))
    problem = hopsy.Problem(-walls @ basis, np.zeros(len(walls)), gaussian)
    chain = hopsy.MarkovChain(problem, getattr(hopsy, f"{name}Proposal"), np.linalg.solve(basis, start))
    if step_size is not None:
        chain.proposal.stepsize = step_size
    rng = hopsy.RandomNumberGenerator(0)

    def timed(n_samples: int, thinning: int) -> tuple[np.ndarray, float]:
        begin = time.process_time()
        states = hopsy.sample(chain, rng, n_samples, thinning)[1][0]
        return states @ basis.T, time.process_time() - begin

    # A kept draw every half millisecond loses no information, and hides the cost of hopsy's Python loop.
    step_seconds = timed(1, 200)[1] / 200
    thinning = max(1, round(5e-4 / step_seconds))
    return effective_rates(*timed(round(seconds / (thinning * step_seconds)), thinning))


def best_of_hopsy(walls: np.ndarray, basis: np.ndarray, start: np.ndarray) -> tuple[float, str]:
    """The least rate over the weights, with the proposal that wins a pilot run."""
    pilots = {}
    for proposal in PROPOSALS:
        with suppress(ValueError):  # Some of hopsy's proposals give up on an endless chord of the cone.
            # In so short a run the least rate is mostly noise, so pilots are ranked by the median.
            pilots[proposal] = np.median(hopsy_rates(walls, basis, start, proposal, PILOT_SECONDS))
    for proposal in sorted(pilots, key=lambda proposal: -pilots[proposal]):
        with suppress(ValueError):
            for seconds in RUN_SECONDS:
                rate = hopsy_rates(walls, basis, start, proposal, seconds).min()
                if rate * seconds >= ENOUGH_SAMPLES:
                    break
            return rate, proposal[0]
    raise RuntimeError("none of hopsy's proposals finished")


def compare(inputs: str, alpha: int) -> dict[str, Any]:
    X, y, _ = draw_task(MODELS[inputs], N_INPUTS, alpha * N_INPUTS, np.random.default_rng(alpha))
    sample_version_space(X, y, 1)  # Compiles
    begin = time.process_time()
    students = sample_version_space(X, y, 30_000)
    ours = effective_rates(students, time.process_time() - begin).min()

    walls = y[:, None] * X / np.linalg.norm(X, axis=1, keepdims=True)
    alone, proposal = best_of_hopsy(walls, np.linalg.eigh(walls.T @ walls)[1], students[-1])
    # hopsy cannot round an unbounded cone, so it is also given the true covariance of its target for free.
    lengths = np.sqrt(np.random.default_rng(0).chisquare(N_INPUTS, (len(students), 1)) / N_INPUTS)
    variances, axes = np.linalg.eigh(np.cov((students * lengths).T))
    rounded, rounded_proposal = best_of_hopsy(walls, axes * np.sqrt(variances), students[-1])
    return {
        "inputs": inputs,
        "alpha": alpha,
        "srm_nb": ours,
        "hopsy": alone,
        "hopsy_rounded": rounded,
        "ratio": ours / alone,
        "ratio_to_best": ours / max(alone, rounded),
        "proposal": proposal,
        "rounded_proposal": rounded_proposal,
    }


def run(data: Path | None) -> None:
    cases = [(inputs, alpha) for inputs in MODELS for alpha in (1, 5, 10)]
    with threadpool_limits(1):
        record("gibbs", pd.DataFrame([compare(*case) for case in tqdm(cases, delay=2, leave=False)]))
