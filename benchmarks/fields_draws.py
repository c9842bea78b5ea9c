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

DRAWS, LABELS = 15, 150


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
            figures = {"error": 100 * error, "estimate": 100 * model.error_estimate_}
            rows.append(
                {"data": name, "views": views, "examples": count, "covered": low <= error <= high} | figures
            )
    return rows


def run(data: Path | None) -> None:
    if data is None or not has_fields(data):
        return
    jobs = Parallel(-1, return_as="generator")(delayed(_draws)(name, data) for name in DESIGN + CHECK)
    cases = pd.concat(map(pd.DataFrame, tqdm(jobs, total=7))).groupby(
        ["data", "views", "examples"], sort=False
    )
    record("fields_draws", cases.mean().assign(draws=cases.size()).reset_index())
