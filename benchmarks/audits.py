"""Whether audits keep their promise, and their work beside a uniform sample with a Clopper-Pearson bound."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binom
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks import _piles
from benchmarks._fields import has_fields
from benchmarks._record import record
from benchmarks._shapes import cached_features
from srm_nb import Audit

TARGET, CONFIDENCE, DRAWS = 0.05, 0.95, 200
CASES: dict[str, list[Callable[[Path], _piles.Labelled]]] = {
    "meters, 200 suggested labels": [partial(_piles.suggested_meters, seed=seed) for seed in range(4)],
    "kuzushiji, 400 labels": [partial(_piles.ordinary, "kuzushiji")],
    "digits, 400 labels": [partial(_piles.ordinary, "mnist")],
    "garments, 400 labels": [partial(_piles.ordinary, "fashion")],
    "another mix of classes": [_piles.class_mix],
    "glare": [_piles.glare],
    "hard examples deleted": [_piles.cleaned],
    "the paper told the class": [_piles.background_leak],
    "errors among the surest tenth": [partial(_piles.hidden_errors, among=200)],
    "errors anywhere": [partial(_piles.hidden_errors, among=2000)],
}


def _uniform_work(doubts: np.ndarray, wrong: np.ndarray) -> float:
    """The mean work of one fixed sample, whose size and cut are the best by the model's doubts."""
    order, size = np.argsort(doubts), len(doubts)
    cuts, samples = np.linspace(size / 20, size, 39).astype(int)[:, None], np.arange(59, size, 5)
    allowed = binom.ppf(1 - CONFIDENCE, samples, TARGET) - 1
    works = []
    for chances in doubts, wrong:
        passes = binom.cdf(allowed, samples, np.cumsum(chances[order])[cuts - 1] / cuts)
        works.append(1 - passes * np.maximum(cuts - samples, 0) / size)
    return float(works[1].ravel()[works[0].argmin()])


def _audits(case: str, make: Callable[[Path], _piles.Labelled], data: Path) -> pd.DataFrame:
    rows = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"), cached_features():
        model, pictures, truth = make(data)
        audit, unaudited = Audit(model, pictures), model.accept(pictures, TARGET)
        start, wrong = (audit._answers, audit._guesses, audit._doubts), audit.labels != truth
        fixed = {"case": case, "pile": len(truth), "error": wrong.mean(), "unaudited": unaudited.mean()}
        fixed |= {"unaudited_error": wrong[unaudited].sum() / max(1, unaudited.sum())}
        fixed |= {"uniform_work": _uniform_work(audit._doubts, wrong)}
        for seed in range(DRAWS // len(CASES[case])):
            audit._begin(*start, TARGET, CONFIDENCE, seed)
            while not audit.done:
                audit.tell(asked := audit.ask(20), truth[asked])
            accepted, counts = audit.accepted, audit.class_counts
            true_counts = pd.Series(truth).value_counts().reindex(counts.index, fill_value=0)
            found = {
                "reached": audit.reached,
                "missed": np.mean((audit.labels != truth)[accepted]) > TARGET,
                "checks": audit.checked.mean(),
                "work": audit.checked.mean() + np.mean(~accepted),
                "counts_covered": true_counts.between(counts["low"], counts["high"]).mean(),
                "count_width": np.mean(counts["high"] - counts["low"]) / len(truth),
            }
            rows.append(fixed | found)
    return pd.DataFrame(rows)


def run(data: Path | None) -> None:
    if data is None or not has_fields(data):
        return
    jobs = [delayed(_audits)(case, make, data) for case, makers in CASES.items() for make in makers]
    cases = pd.concat(tqdm(Parallel(-1, return_as="generator")(jobs), total=len(jobs))).groupby(
        "case", sort=False
    )
    record("audits", cases.mean().assign(draws=cases.size()).reset_index())
