"""The forecast at four times the labels against what they give, and the theory's squared error."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import logit
from tqdm import tqdm

from benchmarks._record import record
from benchmarks._shapes import CONFIRMING, DESIGN, Pool, cached_features, has_shapes, pool
from srm_nb import SRMClassifier
from srm_nb.capacity._one_decay import Factor
from srm_nb.capacity._spectrum import class_targets
from srm_nb.labelling._forecast import Curve, looking_back
from srm_nb.labelling._learning_curves import ridge_learning_curve, sample_spectrum
from srm_nb.srm._classifier import fitted_of, remembered

DRAWS, MOST_CLASSES, LABELS, GROUPS = 10, 100, 200, 8
THEORY_SIZES, THEORY_SAMPLE, THEORY_RIDGE = (10, 20, 50, 100, 200, 300, 500, 1000), 3000, 0.05


def _plain_extrapolation(model: SRMClassifier, ratio: float) -> float:
    """The same forecast, with the slope of a line through the errors from parts of the training set."""
    gram, examples, share, ridge = remembered(fitted_of(model))
    shares, errors = looking_back(gram, examples, ridge)
    errors = np.append(errors, model.error_estimate_) + 0.25 / len(examples)
    odds = logit(np.minimum(errors / (1 - 1 / examples.n_classes), 0.99))
    slope = -np.polyfit(np.log(np.append(shares, 1)), odds, 1)[0]
    curve = Curve.of(gram, examples, share, ridge, model.error_estimate_, model.error_interval_, slope)
    return float(curve(np.array([ratio]))[0][0])


def _draw(source: Pool, grouped: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some training rows, and four times as many that include them."""
    if grouped:
        groups = rng.permutation(np.unique(source.groups[~source.is_test]))[: 4 * GROUPS]
        own = [
            rng.permutation(np.flatnonzero(source.groups == group))[: LABELS // GROUPS] for group in groups
        ]
        return np.concatenate(own[:GROUPS]), np.concatenate(own)
    classes, sizes = (part[:MOST_CLASSES] for part in np.unique_counts(source.labels[~source.is_test]))
    count = min(max(3, LABELS // len(classes)), sizes.min() // 4)
    rows = source.per_class(classes, 4 * count, rng)
    return rows.reshape(len(classes), -1)[:, :count].ravel(), rows


def _trials(name: str, grouped: bool, data: Path) -> Iterator[dict[str, Any]]:
    source = pool(name, data)
    test = source.test_rows(np.unique(source.labels)[:MOST_CLASSES])
    for seed in range(DRAWS):
        few, many = _draw(source, grouped, np.random.default_rng(seed))
        small, large = (
            SRMClassifier().fit(
                source.images[r], source.labels[r], groups=source.groups[r] if grouped else None
            )
            for r in (few, many)
        )
        error = 1 - large.score(source.images[test], source.labels[test])
        said = small.forecast(min(len(many), 4 * len(few))).iloc[0]
        yield {
            "data": name,
            "case": f"{GROUPS} groups" if grouped else "no groups",
            "labels": len(few),
            "error": error,
            "forecast": said["error"],
            "low": said["low"],
            "high": said["high"],
            "extrapolated": _plain_extrapolation(small, said["examples"] / len(few)),
        }


@cached_features()
def measure(name: str, grouped: bool, data: Path) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):
        return pd.DataFrame(_trials(name, grouped, data))


def theory(name: str, data: Path) -> pd.DataFrame:
    """The spectrum comes from one sample, and the classifiers are trained and tested on another."""
    source, rng, views = (
        pool(name, data),
        np.random.default_rng(0),
        "units" if name == "fashion" else "upright",
    )
    known, others = np.split(rng.permutation(len(source.labels))[: THEORY_SAMPLE + 2000], [THEORY_SAMPLE])
    model = SRMClassifier(views=views, gamma=1).fit(source.images[known], source.labels[known])
    sample = fitted_of(model).needed_sample()
    said = ridge_learning_curve(
        *sample_spectrum(sample.features.gram(), sample.labels, sample.weights), THEORY_SIZES, THEORY_RIDGE
    )
    sample = fitted_of(model.fit(source.images[others], source.labels[others])).needed_sample()
    gram, targets = sample.features.gram(), class_targets(sample.labels, len(model.classes_))

    def tested(size: int) -> float:
        train, test = np.split(rng.permutation(len(gram)), [size])
        factor = Factor.of(gram[np.ix_(train, train)], np.full(size, 1 / size), THEORY_RIDGE / size)
        weights, intercept = factor.weights(targets[train])
        outputs = gram[np.ix_(test, train)] @ weights + intercept
        return float(np.mean((outputs - targets[test]) ** 2))

    measured = [np.mean([tested(size) for _ in range(20)]) for size in THEORY_SIZES]
    return pd.DataFrame({"data": name, "examples": THEORY_SIZES, "theory": said, "measured": measured})


def run(data: Path | None) -> None:
    if data is None or not has_shapes(data, "forecast"):
        return
    cases = [(name, False) for name in DESIGN + CONFIRMING] + [("chinese", True), ("sudoku", True)]
    jobs = Parallel(-1, return_as="generator")(delayed(measure)(*case, data) for case in cases)
    record("forecast", pd.concat(tqdm(jobs, "cases", total=len(cases))))
    with warnings.catch_warnings(action="ignore"):
        record(
            "forecast_theory",
            pd.concat(theory(name, data) for name in ("mnist", "kuzushiji", "fashion", "arabic")),
        )
