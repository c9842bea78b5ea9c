"""Random draws from the fields' sets: the interval's coverage, and what each symmetry gains."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks._fields import CHECK, DESIGN, has_fields, parts
from benchmarks._record import record
from benchmarks._shapes import cached_features
from srm_nb import SRMClassifier
from srm_nb.kernels._symmetry import SCATTERINGS

DRAWS, LABELS = 100, 150


def _draws(name: str, data: Path) -> list[dict[str, Any]]:
    (first, first_labels), (second, second_labels) = parts(name, data)
    pictures, labels, rows = [*first, *second], np.append(first_labels, second_labels), []
    cases = [("auto", LABELS, seed) for seed in range(DRAWS)]
    if name in ("blood", "plankton"):
        cases += [
            (v, count, seed)
            for v in map(str, SCATTERINGS.values())
            for count in (40, 80, 160)
            for seed in range(4)
        ]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"), cached_features():
        for views, count, seed in cases:
            train, test = np.split(np.random.default_rng(seed).permutation(len(labels)), [count])
            model = SRMClassifier(views=views).fit([pictures[k] for k in train], labels[train])
            error = 1 - model.score([pictures[k] for k in test], labels[test])
            low, high = model.error_interval_
            figures = {"error": error, "estimate": model.error_estimate_, "low": low, "high": high}
            rows.append({"data": name, "views": views, "examples": count} | figures)
    return rows


def _summary(draws: pd.DataFrame) -> dict[str, float]:
    """A small test set is a noisy truth, so the interval is also held against the mean error of all draws."""
    mean = draws.error.mean()
    return {
        "covered": draws.error.between(draws.low, draws.high).mean(),
        "covered_mean": ((draws.low <= mean) & (mean <= draws.high)).mean(),
        "error": 100 * mean,
        "estimate": 100 * draws.estimate.mean(),
        "standard_error": 100 * (draws.estimate - draws.error).sem(),
        "draws": len(draws),
    }


def run(data: Path | None) -> None:
    if data is None or not has_fields(data):
        return
    jobs = Parallel(-1, return_as="generator")(delayed(_draws)(name, data) for name in DESIGN + CHECK)
    keys = ["data", "views", "examples"]
    cases = pd.concat(map(pd.DataFrame, tqdm(jobs, total=7))).groupby(keys, sort=False)
    rows = [dict(zip(keys, case, strict=True)) | _summary(draws) for case, draws in cases]
    record("fields_draws", pd.DataFrame(rows))
