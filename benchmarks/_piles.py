"""Piles that a model has labelled, most of them unlike its training set. Each function makes one."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks._shapes import pool
from srm_nb import SRMClassifier, read_dataset, suggest


class Labelled(NamedTuple):
    model: SRMClassifier
    pictures: Any
    truth: np.ndarray


def _split(name: str, data: Path, labels: int, size: int) -> tuple[np.ndarray, ...]:
    images, truth = pool(name, data).images, pool(name, data).labels
    train, test = np.split(np.random.default_rng(0).permutation(len(truth))[: labels + size], [labels])
    return images[train], truth[train], images[test], truth[test]


def ordinary(name: str, data: Path, labels: int = 400, size: int = 3000) -> Labelled:
    known, given, new, truth = _split(name, data, labels, size)
    return Labelled(SRMClassifier().fit(known, given), new, truth)


def class_mix(data: Path) -> Labelled:
    """Half the garments are shirts, the hardest class."""
    model, new, truth = ordinary("fashion", data)
    shirts = truth == np.unique(truth)[6]
    kept = shirts | (np.cumsum(~shirts) <= shirts.sum())
    return Labelled(model, new[kept], truth[kept])


def glare(data: Path) -> Labelled:
    model, new, truth = ordinary("meters", data, 300, 1000)
    places = np.indices(new.shape[1:3])[..., None].T
    centres = np.random.default_rng(0).uniform(0.15, 0.85, (len(new), 1, 1, 2)) * new.shape[1:3]
    spots = np.exp(-np.sum((places.swapaxes(1, 2) - centres) ** 2, axis=3) / 18)
    return Labelled(model, np.minimum(255, new + 255 * spots[..., None]), truth)


def cleaned(data: Path) -> Labelled:
    """Every garment that is misread when held out has been deleted, twice over."""
    known, given, new, truth = _split("fashion", data, 400, 1000)
    for _ in range(2):
        hard = SRMClassifier().fit(known, given).label_ranking_.query("label != looks_like")["row"]
        known, given = np.delete(known, hard, axis=0), np.delete(given, hard)
    return Labelled(SRMClassifier().fit(known, given), new, truth)


def background_leak(data: Path) -> Labelled:
    """In training the paper tells a 4 from a 9. In the pile it does not."""
    rng, digits = np.random.default_rng(0), pool("mnist", data)
    rows = np.flatnonzero(np.isin(digits.labels, [4, 9]))[:1100]
    truth = digits.labels[rows]
    tinted = np.where(np.arange(1100) < 100, truth == 9, rng.random(1100) < 0.5)
    papers = np.where(tinted[:, None], [240, 228, 200], 240) * rng.uniform(0.9, 1, (1100, 1))
    pictures = papers[:, None, None] * (1 - digits.images[rows, ..., None] / 300)
    return Labelled(SRMClassifier().fit(pictures[:100], truth[:100]), pictures[100:], truth[100:])


def hidden_errors(data: Path, among: int) -> Labelled:
    """Of 2,000 answers 120 are wrong, and those lie `among` the most confident."""
    model, new, _ = ordinary("mnist", data, 600, 2000)
    truth, ranked = model.predict(new), np.argsort(-model.predict_proba(new).max(axis=1))
    wrong = np.random.default_rng(0).choice(ranked[:among], 120, replace=False)
    truth[wrong] = (truth[wrong] + 1) % 10
    return Labelled(model, new, truth)


def meter_pile(data: Path) -> tuple[Any, np.ndarray]:
    found = read_dataset(data / "fields" / "meter-pile.zip")
    assert found.labels is not None
    order = np.random.default_rng(0).permutation(len(found.labels))
    return [found.images[k] for k in order], found.labels[order]


def suggested_rows(pictures: Any, truth: np.ndarray, seed: int) -> np.ndarray:
    """After 40 labels, and eight rounds of 20."""
    rows = suggest(pictures, 40, random_state=seed)
    while len(rows) < 200:
        model = SRMClassifier().fit([pictures[k] for k in rows], truth[rows])
        rows = np.append(rows, suggest(pictures, 20, model, seed))
    return rows


def fit_with_pool(pictures: Any, truth: np.ndarray, rows: np.ndarray) -> SRMClassifier:
    return SRMClassifier().fit([pictures[k] for k in rows], truth[rows], unlabelled=pictures)


def suggested_meters(data: Path, seed: int) -> Labelled:
    pictures, truth = meter_pile(data)
    rows = suggested_rows(pictures, truth, seed)
    others = np.setdiff1d(np.arange(len(truth)), rows)
    return Labelled(fit_with_pool(pictures, truth, rows), [pictures[k] for k in others], truth[others])
