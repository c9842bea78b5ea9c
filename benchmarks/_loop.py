"""One run of the labelling loop on a pool, and the peers on the same pool."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from benchmarks._shapes import Pool
from srm_nb import SRMClassifier, suggest
from srm_nb.pictures._cropping import Grey
from srm_nb.pictures._local_units import local_units

POOL, FIRST, BATCH, LABELS = 3000, 40, 10, 100
Rows = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Task:
    """A pool and test images. A stranger has the label -1: whoever meets one spends a label and gets none."""

    images: np.ndarray
    labels: np.ndarray
    test_images: np.ndarray
    test_labels: np.ndarray

    @classmethod
    def of(cls, source: Pool, kind: str, rng: np.random.Generator) -> "Task":
        labels, kept = np.unique(source.labels, return_inverse=True)[1], np.ones(len(source.labels), bool)
        places = rng.permutation(labels.max() + 1)[labels] / (labels.max() + 1)
        if kind == "classes of 10 to 1":
            kept = (places < 0.5) | (rng.random(len(labels)) < 0.1)
        if kind == "a fifth strangers":
            labels = np.where(places < 0.2, -1, labels)
        rows = rng.permutation(np.flatnonzero(kept & ~source.is_test))[:POOL]
        test = rng.permutation(np.flatnonzero(kept & source.is_test & (labels >= 0)))[:1000]
        return cls(source.images[rows], labels[rows], source.images[test], labels[test])

    def fit(self, asked: np.ndarray, with_pool: bool) -> SRMClassifier:
        known = asked[self.labels[asked] >= 0]
        return SRMClassifier().fit(
            self.images[known], self.labels[known], unlabelled=self.images if with_pool else None
        )

    def chosen(self, seed: int) -> np.ndarray:
        asked = suggest(self.images, FIRST, random_state=seed)
        while len(asked) < LABELS:
            rest = np.setdiff1d(np.arange(len(self.labels)), asked)
            asked = np.append(asked, rest[suggest(self.images[rest], BATCH, self.fit(asked, False), seed)])
        return asked


def ours(task: Task, seed: int) -> Rows:
    at_random = np.random.default_rng(seed).choice(len(task.labels), LABELS, replace=False)
    with warnings.catch_warnings(action="ignore"):
        for labels, asked in {"random": at_random, "suggested": task.chosen(seed)}.items():
            for with_pool in (False, True):
                model = task.fit(asked, with_pool)
                error, (low, high) = (
                    1 - model.score(task.test_images, task.test_labels),
                    model.error_interval_,
                )
                yield {
                    "method": labels + " and the pool" * with_pool,
                    "error": 100 * error,
                    "estimate": 100 * model.error_estimate_,
                    "coverage": float(low <= error <= high),
                    "upper_minus_error": 100 * (high - error),
                    "pool_used": float(model.n_unlabelled_ > 0),
                }


def peers(task: Task, seed: int) -> Rows:
    """They get our upright local units, on which they do far better than on pixels."""
    X, test = (local_units(Grey()(images), 2, normalise=True) for images in (task.images, task.test_images))
    X, test = ((part - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum()) for part in (X, test))
    rng, linear = np.random.default_rng(seed), LogisticRegression(C=100, max_iter=300)
    asked, partly = rng.choice(len(X), LABELS, replace=False), np.full(len(X), -1)
    partly[asked] = task.labels[asked]
    with warnings.catch_warnings(action="ignore"):
        models = {
            "LabelSpreading": LabelSpreading("knn", n_neighbors=7, alpha=0.9, max_iter=200).fit(X, partly),
            "SelfTrainingClassifier": SelfTrainingClassifier(linear).fit(X, partly),
        }
        partly[asked[FIRST:]] = -1
        learner = SklearnClassifier(
            linear, classes=np.unique(task.labels), missing_label=-1, random_state=seed
        )
        while np.sum(partly >= 0) < LABELS:
            batch = Badge(missing_label=-1, random_state=seed).query(X, partly, learner, batch_size=BATCH)
            partly[batch] = task.labels[batch]
        models["scikit-activeml Badge"] = learner.fit(X, partly)
        for method, model in models.items():
            yield {"method": method, "error": 100 * np.mean(model.predict(test) != task.test_labels)}
