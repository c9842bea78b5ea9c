"""Test error on handwritten digits, beside tuned support vector machines."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import StratifiedShuffleSplit
from tqdm import tqdm

from benchmarks._ablation import BETA, variants
from benchmarks._datasets import available, load
from benchmarks._record import best_seconds, record
from benchmarks._svc import hog_views, tuned_svc_predictions
from srm_nb import SRMClassifier
from srm_nb.pictures._local_units import local_units, plain_pooled_units, pooled_units
from srm_nb.pictures._upright import upright

Sets = dict[str, tuple[np.ndarray, np.ndarray]]

SPLITS, EXAMPLES = 10, 600
CURVE_SPLITS = {50: 5, 100: 5, 200: 3, 500: 2, 1000: 1, 2000: 1, 5000: 1}
CURVE_TEST, CURVE_POOL = 2000, 7291  # The pool is the size of USPS's training file


class Contest:
    """Every method on one set of images. The peers' features are computed once."""

    def __init__(self, images: np.ndarray, labels: np.ndarray) -> None:
        self.images, self.labels = images, labels
        self.views = {"SVC on pixels": [images.reshape(len(images), -1)], "SVC on HOG": hog_views(images)}

    def predictions(self, train: np.ndarray, test: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        for method, views in self.views.items():
            yield method, tuned_svc_predictions(views, self.labels, train, test)
        for model in (SRMClassifier(local=False), SRMClassifier()):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*Nystrom")
                model.fit(self.images[train], self.labels[train])
            yield repr(model), model.predict(self.images[test])


def splits(labels: np.ndarray, count: int, train: int, test: int) -> list[tuple[np.ndarray, np.ndarray]]:
    splitter = StratifiedShuffleSplit(count, train_size=train, test_size=test, random_state=0)
    return list(splitter.split(labels, labels))


def rows_used(images: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The images and labels that the splits touch, and each split's training and test rows among them."""
    parts = np.array(splits(labels, SPLITS, EXAMPLES, EXAMPLES))
    used, places = np.unique(parts, return_inverse=True)
    return images[used], labels[used], places.reshape(parts.shape)


def summary(rows: list[dict[str, object]]) -> pd.DataFrame:
    """Mean error in % over the splits, and its standard error, for each value of the other columns."""
    table = pd.DataFrame(rows)
    errors = (100 * table.pop("error")).groupby([table[name] for name in table], sort=False)
    return errors.agg(splits="size", error="mean", standard_error="sem").reset_index()


def compare(sets: Sets) -> pd.DataFrame:
    rows: list[dict[str, object]] = []
    for name, whole in sets.items():
        images, labels, parts = rows_used(*whole)
        contest = Contest(images, labels)
        for train, test in tqdm(parts, name, delay=2, leave=False):
            for method, predicted in contest.predictions(train, test):
                rows.append({"data": name, "method": method, "error": np.mean(predicted != labels[test])})
    return summary(rows)


def ablate(sets: Sets) -> pd.DataFrame:
    rows: list[dict[str, object]] = []
    for name, whole in tqdm(sets.items(), "ablation", delay=2, leave=False):
        images, labels, parts = rows_used(*whole)
        for change, X, model in variants(images):
            for train, test in parts:
                error = 1 - model.fit(X[train], labels[train]).score(X[test], labels[test])
                rows.append({"data": name, "change": change, "error": error})
        units = local_units(images, BETA, normalise=True)
        for train, test in parts:
            error = np.mean(tuned_svc_predictions([units], labels, train, test) != labels[test])
            rows.append({"data": name, "change": "a tuned SVC on the same units", "error": error})
    return summary(rows)


def learning_curves(sets: Sets) -> pd.DataFrame:
    rows: list[dict[str, object]] = []
    for name, (images, labels) in sets.items():
        contest = Contest(images[:CURVE_POOL], labels[:CURVE_POOL])
        for examples, count in tqdm(CURVE_SPLITS.items(), name, delay=2, leave=False):
            for train, test in splits(contest.labels, count, examples, CURVE_TEST):
                for method, predicted in contest.predictions(train, test):
                    error = np.mean(predicted != labels[test])
                    rows.append({"data": name, "method": method, "examples": examples, "error": error})
    return summary(rows)


def standard_usps(data: Path | None) -> pd.DataFrame:
    (images, labels), (test_images, truth) = load("usps", data), load("usps-test", data)
    contest = Contest(np.concatenate([images, test_images]), np.concatenate([labels, truth]))
    train, test = np.split(np.arange(len(contest.labels)), [len(labels)])
    rows = [
        {"method": method, "wrong": np.sum(predicted != truth), "error": 100 * np.mean(predicted != truth)}
        for method, predicted in contest.predictions(train, test)
    ]
    return pd.DataFrame(rows)


def kernel_speed(images: np.ndarray) -> pd.DataFrame:
    small = upright(images[:EXAMPLES])
    rows = []
    for batch in (small, small[:20].repeat(8, axis=1).repeat(8, axis=2)):
        plain, fused = (best_seconds(partial(f, batch, 2)) for f in (plain_pooled_units, pooled_units))
        times = {"numpy_seconds": plain, "kernel_seconds": fused, "ratio": plain / fused}
        rows.append({"images": len(batch), "side": batch.shape[1]} | times)
    return pd.DataFrame(rows)


def run(data: Path | None) -> None:
    sets = {name: load(name, data) for name in available(data)}
    record("accuracy_kernel", kernel_speed(sets["bundled"][0]))
    tiny = datasets.load_digits()
    record("accuracy", compare(sets | {"scikit-learn": (tiny.images, tiny.target)}))
    record("accuracy_ablation", ablate(sets))
    if large := {name: whole for name, whole in sets.items() if len(whole[1]) >= CURVE_POOL}:
        record("accuracy_curves", learning_curves(large))
    if "usps" in sets:
        record("accuracy_usps", standard_usps(data))
