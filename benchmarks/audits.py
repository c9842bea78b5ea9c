"""Whether audits keep their promise, and their work beside a uniform sample with a Clopper-Pearson bound."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binom
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks import _piles
from benchmarks._fields import has_fields
from benchmarks._record import record
from benchmarks._shapes import cached_features, pool
from srm_nb import Audit, SRMClassifier
from srm_nb.piles._answers import Answers
from srm_nb.piles._audit import Predicted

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


def _uniform_work(uncertainties: np.ndarray, wrong: np.ndarray) -> float:
    """The mean work of one fixed sample, whose size and cut are the best by the model's uncertainties."""
    order, size = np.argsort(uncertainties), len(uncertainties)
    cuts, samples = np.linspace(size / 20, size, 39).astype(int)[:, None], np.arange(59, size, 5)
    allowed = binom.ppf(1 - CONFIDENCE, samples, TARGET) - 1
    works = []
    for chances in uncertainties, wrong:
        passes = binom.cdf(allowed, samples, np.cumsum(chances[order])[cuts - 1] / cuts)
        works.append(1 - passes * np.maximum(cuts - samples, 0) / size)
    return float(works[1].ravel()[works[0].argmin()])


def _finished(audit: Audit, truth: np.ndarray) -> Audit:
    while not audit.done:
        audit.tell(asked := audit.ask(20), truth[asked])
    return audit


def _retried(data: Path, shared: bool, seed: int) -> dict[str, Any]:
    """A person who gives up at the first mistake, trains again on the checks, and tries anew, six times.

    Each target lies just under the true error, where a false proof is likeliest.
    """
    digits = pool("mnist", data)
    first, rows = np.split(np.random.default_rng(seed).permutation(len(digits.labels))[:1100], [100])
    pictures, truth, checked = digits.images[rows], digits.labels[rows], np.empty(0, int)
    audit = None
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for attempt in range(6):
            learnt = np.append(first, rows[checked])
            model = SRMClassifier(views="pixels").fit(digits.images[learnt], digits.labels[learnt])
            target = 0.95 * np.delete(model.predict(pictures) != truth, checked).sum() / len(truth)
            known, earlier = dict(zip(checked, truth[checked], strict=True)), audit if shared else None
            audit = Audit(
                model, pictures, target, CONFIDENCE, 6 * seed + attempt, known=known, earlier=earlier
            )
            audit.draws.uncertainties[:] = (
                0.001  # An overconfident model, whose uncertainties point to no mistake
            )
            while not audit.done and (audit.labels == audit.guesses)[audit.draws.drawn["row"]].all():
                audit.tell(asked := audit.ask(8), truth[asked])
            if audit.reached:
                break
            checked = np.flatnonzero(audit.checked)
    assert audit is not None
    missed = np.mean((audit.labels != truth)[audit.accepted]) > audit.target_error
    return {"tries": "share the risk" if shared else "each take it all", "missed": missed}


def _audits(case: str, make: Callable[[Path], _piles.Labelled], data: Path) -> pd.DataFrame:
    rows = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"), cached_features():
        model, pictures, truth = make(data)
        audit, unaudited = Audit(model, pictures), model.accept(pictures, TARGET)
        predicted, wrong = (
            Predicted(audit.guesses, audit.draws.uncertainties, audit.draws.learnt),
            audit.labels != truth,
        )
        fixed = {"case": case, "pile": len(truth), "error": wrong.mean(), "unaudited": unaudited.mean()}
        fixed |= {"unaudited_error": wrong[unaudited].sum() / max(1, unaudited.sum())}
        fixed |= {"uniform_work": _uniform_work(predicted.uncertainties, wrong)}
        for seed in range(DRAWS // len(CASES[case])):
            audit = _finished(
                Audit.begun(Answers(audit.answers.keys), predicted, TARGET, CONFIDENCE, seed), truth
            )
            accepted, counts = audit.accepted, audit.class_counts
            true_counts = pd.Series(truth).value_counts().reindex(counts.index, fill_value=0)
            large = counts.assign(
                truth=true_counts, plain=pd.Series(predicted.guesses).value_counts()
            ).fillna(0)
            large = large[large["truth"] >= len(truth) / 10]
            found = {
                "reached": audit.reached,
                "missed": np.mean((audit.labels != truth)[accepted]) > TARGET,
                "checks": audit.checked.mean(),
                "work": audit.checked.mean() + np.mean(~accepted),
                "counts_covered": true_counts.between(counts["low"], counts["high"]).mean(),
                "count_width": np.mean(counts["high"] - counts["low"]) / len(truth),
                "large_covered": large.eval("low <= truth <= high").mean(),
                "large_off": (large["count"] - large["truth"]).abs().mean(),
                "large_off_unaudited": (large["plain"] - large["truth"]).abs().mean(),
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
    jobs = [delayed(_retried)(data, shared, seed) for shared in (True, False) for seed in range(DRAWS)]
    runs = pd.DataFrame(tqdm(Parallel(-1, return_as="generator")(jobs), total=len(jobs))).groupby("tries")
    record("audits_retried", runs.mean().assign(draws=runs.size()).reset_index())
