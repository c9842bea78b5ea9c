"""Test error and CPU time on other scripts and on photographs, beside a small CNN and an SVC on HOG."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks._cnn import SmallCNN
from benchmarks._record import record
from benchmarks._shapes import CONFIRMING, DESIGN, has_shapes, pool
from benchmarks._svc import hog_views, tuned_svc_predictions
from srm_nb import SRMClassifier
from srm_nb.kernels import Kernel, centred, whole
from srm_nb.pictures._cropping import Grey

DRAWS, ABLATION_DRAWS = 5, 3
Rows = Iterator[dict[str, Any]]


def trials(
    name: str, data: Path, method: str, model: Callable[[int], Any], draws: int, grey: bool = False
) -> Rows:
    """The error and the fit's CPU time for each draw. `model` takes the seed."""
    images, labels = pool(name, data).images, pool(name, data).labels
    for seed in range(draws):
        train, test = pool(name, data).draw(seed)
        known, new = (Grey()(images[rows]) if grey else images[rows] for rows in (train, test))
        start = time.process_time()
        fitted = model(seed).fit(known, labels[train])
        seconds = time.process_time() - start
        chosen = getattr(fitted, "best_params_", {}).get("views", "none")
        error = 100 * np.mean(fitted.predict(new) != labels[test])
        yield {"data": name, "method": method, "error": error, "cpu_seconds": seconds, "views": chosen}


def _hog(name: str, data: Path) -> Rows:
    for seed in range(DRAWS):
        train, test = pool(name, data).draw(seed)
        images, labels = (
            part[np.r_[train, test]] for part in (pool(name, data).images, pool(name, data).labels)
        )
        labels = np.unique(labels, return_inverse=True)[1]
        train, test = np.split(np.arange(len(labels)), [len(train)])
        predicted = tuned_svc_predictions(hog_views(Grey()(images).astype(float)), labels, train, test)
        yield {"data": name, "method": "SVC on HOG", "error": 100 * np.mean(predicted != labels[test])}


def contest(name: str, data: Path) -> Rows:
    list(trials(name, data, "warming up", lambda _: SRMClassifier(), 1))
    yield from trials(name, data, "SRMClassifier()", lambda _: SRMClassifier(), DRAWS)
    yield from trials(name, data, "without views", lambda _: SRMClassifier(local=[False, True]), DRAWS)
    yield from _hog(name, data)
    if name == DESIGN[0]:  # For its time, which is the same on every set. The benchmark `cnn` has its errors
        yield from trials(name, data, "CNN, timed", partial(SmallCNN, 0.1), 1)


def ablation(name: str, data: Path) -> Rows:
    framed = "(upright + centred)"
    formulas = ["upright", "centred", framed[1:-1], f"{framed} * (1 + marks)", f"{framed} * (1 + placement)"]
    formulas += ["upright + close + wide", "upright + evened"]
    formulas += ["units", "whole", "whole + blind", f"{framed[1:-1]} + whole"]
    formulas += ["whole * (1 + colour)"] * (pool(name, data).images.ndim == 4)
    variants: list[tuple[str, Kernel | str, Callable[[], AbstractContextManager[Any]]]] = [
        (f, f, nullcontext) for f in formulas
    ]
    for view in (centred, whole):
        variants += [
            (f"{view}, reach 0", replace(view, reach=0), nullcontext),
            (
                f"{view}, no local contrast",
                view,
                partial(patch, "srm_nb.kernels._patches._gains", np.ones_like),
            ),
        ]
    for method, views, change in variants:
        with change():
            yield from trials(name, data, method, partial(_of_views, views), ABLATION_DRAWS)


def _of_views(views: Kernel | str, seed: int) -> SRMClassifier:
    return SRMClassifier(views=views)


def _on_one_thread(job: Callable[[str, Path], Rows], name: str, data: Path) -> pd.DataFrame:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return pd.DataFrame(job(name, data))


def summary(table: pd.DataFrame) -> pd.DataFrame:
    return (
        table.groupby(["data", "method"], sort=False)
        .agg(
            draws=("error", "size"),
            error=("error", "mean"),
            standard_error=("error", "sem"),
            cpu_seconds=("cpu_seconds", "mean"),
            views=("views", lambda chosen: next(iter(chosen.mode()), None)),
        )
        .reset_index()
    )


def measure(table: str, job: Callable[[str, Path], Rows], names: Sequence[str], data: Path) -> None:
    jobs = Parallel(-1, return_as="generator")(delayed(_on_one_thread)(job, name, data) for name in names)
    record(table, summary(pd.concat(tqdm(jobs, table, total=len(names)))))


def run(data: Path | None) -> None:
    if data is not None and has_shapes(data, "beyond_digits"):
        measure("beyond_digits", contest, DESIGN + CONFIRMING, data)
        measure("beyond_digits_ablation", ablation, DESIGN, data)
