"""Labelling the meter photographs with `Pile`, beside the loop of `suggest` and `fit`, and its growth."""

import time
import tracemalloc
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from benchmarks._datasets import load
from benchmarks._fields import has_fields
from benchmarks._piles import fit_with_pool, meter_pile, suggested_rows
from benchmarks._record import record
from srm_nb import Pile

DRAWS = 5


def _rounds(pile: Pile, truth: np.ndarray) -> tuple[int, list[float]]:
    """The corrections in ten rounds of 20, and the time of each: all that the page shows is computed."""
    corrections, seconds = 0, []
    for _ in range(10):
        start = time.perf_counter()
        rows = pile.ask(20)
        corrections += int(np.sum(pile.guesses(rows) != truth[rows]))
        _ = pile.advice, pile.suspects
        pile.tell(rows, truth[rows])
        seconds.append(time.perf_counter() - start)
    return corrections, seconds


def _untimed(data: Path, seed: int) -> tuple[np.ndarray, Pile]:
    """The loop's rows, and a pile that has only been prepared. The draws do this side by side."""
    with warnings.catch_warnings(action="ignore"):
        pictures, truth = meter_pile(data)
        return suggested_rows(pictures, truth, seed), Pile(pictures, random_state=seed)


def _meters(pictures: Any, truth: np.ndarray, rows: np.ndarray, pile: Pile) -> dict[str, float]:
    start, model = time.perf_counter(), fit_with_pool(pictures, truth, rows)
    fit_seconds = time.perf_counter() - start
    error = np.mean(np.delete(model.predict(pictures) != truth, rows))
    found = {"error_of_loop": error, "fit_seconds": fit_seconds}
    corrections, seconds = _rounds(pile, truth)
    found |= {"corrections": corrections, "round_seconds": np.mean(seconds), "slowest_round": max(seconds)}
    others, estimate = np.flatnonzero(~pile.checked), pile.estimate
    assert estimate is not None
    found |= {"estimate": estimate.error, "error_of_guesses": np.mean(pile.guesses(others) != truth[others])}
    found["covered"] = estimate.interval[0] <= found["error_of_guesses"] <= estimate.interval[1]
    start, audit = time.perf_counter(), pile.finish(0.05)
    found |= {
        "finish_seconds": time.perf_counter() - start,
        "error": np.mean((audit.labels != truth)[others]),
    }
    first = audit.labels
    while not audit.done:
        audit.tell(rows := audit.ask(20), truth[rows])
    found |= {"checks": audit.checked.sum() - 200, "mended_in_checks": np.sum(first != audit.labels)}
    return found | {
        "left_over": np.sum(~audit.accepted),
        "final_error": np.mean((audit.labels != truth)[audit.accepted]),
    }


def _growth(images: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    tracemalloc.start()
    start, pile = time.perf_counter(), Pile(images)
    found = {"pictures": len(images), "start_seconds": time.perf_counter() - start}
    found["round_seconds"] = float(np.mean(_rounds(pile, truth)[1]))
    pile.finish(0.05)
    found |= {
        "all_seconds": time.perf_counter() - start,
        "peak_mib": tracemalloc.get_traced_memory()[1] / 2**20,
    }
    tracemalloc.stop()
    return found


def run(data: Path | None) -> None:
    if data is None or not has_fields(data):
        return
    with warnings.catch_warnings(action="ignore"):
        pictures, truth = meter_pile(data)
        draws = Parallel(DRAWS)(delayed(_untimed)(data, seed) for seed in range(DRAWS))
        found = [{"seed": seed} | _meters(pictures, truth, *draws[seed]) for seed in tqdm(range(DRAWS))]
        record("pile", pd.DataFrame(found))
        images, labels = load("mnist", data)
        record(
            "pile_growth", pd.DataFrame(_growth(images[:size], labels[:size]) for size in (500, 5000, 50_000))
        )
