"""Training sets as people gather them. Each function makes one draw, fits it and returns what it measured."""

import io
import warnings
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage
from sklearn.metrics import roc_auc_score

from benchmarks._shapes import Pool
from srm_nb import SRMClassifier
from srm_nb.srm._classifier import fitted_of

Measured = dict[str, float]


def fit_and_test(
    pool: Pool, images: np.ndarray, labels: np.ndarray, test: np.ndarray, **options: Any
) -> Measured:
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = SRMClassifier().fit(images, labels, **options)
        error, (low, high) = 1 - model.score(pool.images[test], pool.labels[test]), model.error_interval_
    evidence = fitted_of(model).evidence
    return {
        "images": len(labels),
        "held_together": evidence.groups is not None and evidence.repeated is None,
        "test_error": error,
        "estimate": model.error_estimate_,
        "coverage": low <= error <= high,
        "width": high - low,
        "warned_of_copies": any("near copies" in str(warning.message) for warning in caught or []),
        "leave_one_out": getattr(model, "known_group_error_", model.path_["loo_error"][model.best_index_]),
    }


def _with_groups(pool: Pool, train: np.ndarray, given: bool) -> Measured:
    groups = pool.groups[train] if given else None
    measured = fit_and_test(pool, pool.images[train], pool.labels[train], pool.test_rows(), groups=groups)
    return measured | {"groups": len(np.unique(pool.groups[train]))}


def some_groups(
    pool: Pool, rng: np.random.Generator, count: int, images: int = 300, given: bool = True
) -> Measured:
    """Up to `images` images from `count` groups."""
    groups = rng.choice(np.unique(pool.groups[~pool.is_test]), count, replace=False)
    return _with_groups(pool, rng.permutation(np.flatnonzero(np.isin(pool.groups, groups)))[:images], given)


def groups_a_class(
    pool: Pool, rng: np.random.Generator, count: int, frames: int, given: bool = True
) -> Measured:
    """For each class, `count` groups with `frames` images each."""
    train = []
    for name in np.unique(pool.labels):
        own = np.flatnonzero((pool.labels == name) & ~pool.is_test)
        groups, sizes = np.unique(pool.groups[own], return_counts=True)
        for group in rng.permutation(groups[sizes >= frames])[:count]:
            train += list(rng.choice(own[pool.groups[own] == group], frames, replace=False))
    return _with_groups(pool, np.array(train), given)


def few_a_class(pool: Pool, rng: np.random.Generator, count: int, n_classes: int) -> Measured:
    classes = rng.choice(np.unique(pool.labels)[:200], n_classes, replace=False)
    train = pool.per_class(classes, count, rng)
    return fit_and_test(pool, pool.images[train], pool.labels[train], pool.test_rows(classes))


def _saved_again(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    Image.fromarray(image.astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=int(rng.integers(50, 96))
    )
    return np.asarray(Image.open(file))


def _turned(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shifted = np.roll(image, rng.integers(-2, 3, 2), (0, 1))
    return np.asarray(ndimage.rotate(shifted, rng.uniform(-10, 10), reshape=False, order=1, mode="nearest"))


def augmented(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mirrored half of the time, turned by up to 15 degrees, and up to 30% brighter."""
    image = np.asarray(image, float)[:, :: rng.choice([1, -1])]
    turned = ndimage.rotate(image, rng.uniform(-15, 15), reshape=False, order=1, mode="nearest")
    return np.asarray(np.minimum(turned * rng.uniform(1, 1.3), 255), np.uint8)


def flanges(rng: np.random.Generator, count: int, side: int = 64) -> tuple[np.ndarray, np.ndarray]:
    """Distinct parts from one mould, at any angle under one camera. Every other one has a pit."""
    across = np.linspace(-1, 1, side)
    pictures, pitted = [], np.arange(count) % 2
    for has_pit in pitted:
        plane = (across + 1j * across[:, None] + rng.normal(0, 0.025, 2) @ [1, 1j]) * 1j ** rng.uniform(0, 4)
        holes = np.abs(plane[..., None] - 0.67 * np.exp(1j * np.pi / 3 * np.arange(6))).min(axis=2) - 0.08
        inside = np.minimum.reduce([0.85 - np.abs(plane), np.abs(plane) - 0.25, holes])
        pit = 0.06 - np.abs(plane - rng.uniform(0.35, 0.5) * 1j ** rng.uniform(0, 4))
        metal, dent = np.clip(0.5 + side / 2 * np.array([inside, pit]), 0, 1)
        pictures.append(40 + rng.uniform(120, 150) * metal - 90 * has_pit * dent)
    return np.array(pictures) + rng.normal(0, 3, (count, side, side)), pitted


def with_copies(
    pool: Pool, rng: np.random.Generator, count: int, n_classes: int, turned: bool = False
) -> Measured:
    """`count` originals a class, with one JPEG copy or two shifted and turned copies of each."""
    classes = rng.choice(np.unique(pool.labels)[:200], n_classes, replace=False)
    train = pool.per_class(classes, count, rng)
    # Omniglot has too few test images to tell a small error from none, so all other images serve.
    test = rng.permutation(np.setdiff1d(np.flatnonzero(np.isin(pool.labels, classes)), train))[:600]
    images, labels = pool.images[train], pool.labels[train]
    copies = [
        change(image, rng) for change in ([_turned] * 2 if turned else [_saved_again]) for image in images
    ]
    measured = fit_and_test(
        pool, np.concatenate([images, copies]), np.resize(labels, len(labels) + len(copies)), test
    )
    return measured | {"originals_error": fit_and_test(pool, images, labels, test)["test_error"]}


def rare_class(pool: Pool, rng: np.random.Generator) -> Measured:
    """Two classes at 95 to 5, weighted to count alike."""
    common, rare = classes = rng.choice(np.unique(pool.labels), 2, replace=False)
    train = np.r_[pool.per_class(classes[:1], 95, rng), pool.per_class(classes[1:], 5, rng)]
    with warnings.catch_warnings(action="ignore"):
        model = SRMClassifier(class_weight="balanced").fit(pool.images[train], pool.labels[train])
        tests = [pool.test_rows(np.array([name]), 200) for name in (common, rare)]
        error = 1 - np.mean([model.score(pool.images[rows], pool.labels[rows]) for rows in tests])
    low, high = model.error_interval_
    found = {"test_error": error, "estimate": model.error_estimate_, "coverage": low <= error <= high}
    return found | {"above": low > error, "width": high - low}


def one_a_class(pool: Pool, rng: np.random.Generator) -> Measured:
    """Twenty classes of one alphabet, with one writer to train and another to test."""
    alphabets = [a for a in np.unique(pool.alphabet) if len(np.unique(pool.labels[pool.alphabet == a])) >= 20]
    classes = rng.choice(np.unique(pool.labels[pool.alphabet == rng.choice(alphabets)]), 20, replace=False)
    own = np.isin(pool.labels, classes)
    train, test = (
        np.flatnonzero(own & (pool.groups == g)) for g in rng.choice(np.unique(pool.groups[own]), 2, False)
    )
    return fit_and_test(pool, pool.images[train], pool.labels[train], test)


def unknown_classes(pool: Pool, rng: np.random.Generator, images: int = 600) -> Measured:
    """Two classes, drawn at random, are left out of the training."""
    known = rng.permutation(np.unique(pool.labels))[2:]
    train, test = pool.per_class(known, images // len(known), rng), pool.test_rows()
    with warnings.catch_warnings(action="ignore"):
        model = SRMClassifier().fit(pool.images[train], pool.labels[train])
        confidence = model.predict_proba(pool.images[test]).max(axis=1)
    familiarity, ordinary = model.familiarity(pool.images[test]), np.isin(pool.labels[test], known)
    return {
        "images": len(train),
        "auc": roc_auc_score(ordinary, familiarity),
        "auc_of_confidence": roc_auc_score(ordinary, confidence),
        "ordinary_below_0.05": np.mean(familiarity[ordinary] < 0.05),
    }
