"""The sets of other scripts and photographs, from a folder that holds shapes/, and a cache of features."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks._datasets import load
from srm_nb.pictures._paper import Tidy, tidy
from srm_nb.pictures._scattering import _one_by_one
from srm_nb.pictures._stages import Stage, run_stages

DIGITS = ("bundled", "semeion", "usps", "mnist")
# The views and their constants were chosen on the first eight sets. The other four only confirm them.
DESIGN = ("kuzushiji", "omniglot", "arabic", "silhouettes", "fashion", "signs", "meters", "street")
CONFIRMING = ("kanji", "chinese", "sudoku", "cifar")


def has_shapes(data: Path, benchmark: str) -> bool:
    if not (found := (data / "shapes").is_dir()):
        print(f"{benchmark}: needs shapes/, so nothing was measured")
    return found


@dataclass(frozen=True)
class Pool:
    """Images. Each shapes/NAME.npz has these arrays; where it has groups, none spans both parts."""

    images: np.ndarray
    labels: np.ndarray
    is_test: np.ndarray
    groups: np.ndarray
    alphabet: np.ndarray

    def per_class(self, classes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` training rows of each of the `classes`."""
        rows = [np.flatnonzero((self.labels == name) & ~self.is_test) for name in classes]
        return np.concatenate([rng.choice(own, count, replace=False) for own in rows])

    def draw(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """About 600 training rows, equally many of each of the first 200 classes, and their test rows."""
        classes = np.unique(self.labels)[:200]
        count = min(
            max(3, 600 // len(classes)), np.unique_counts(self.labels[~self.is_test]).counts[:200].min()
        )
        return self.per_class(classes, count, np.random.default_rng(seed)), self.test_rows(classes)

    def test_rows(self, classes: np.ndarray | None = None, count: int = 1000) -> np.ndarray:
        """Up to `count` test rows of the `classes`, the same at every call."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(self.is_test))
        return (rows if classes is None else rows[np.isin(self.labels[rows], classes)])[:count]


@lru_cache(1)
def pool(name: str, data: Path) -> Pool:
    if name in DIGITS:
        images, labels = (part[:6000] for part in load(name, data))
        rows = np.arange(len(labels))
        return Pool(
            255 * images / images.max(), labels, np.random.default_rng(0).random(len(rows)) < 0.5, rows, rows
        )
    with np.load(data / "shapes" / f"{name}.npz") as stored:
        rows = np.arange(len(stored["labels"]))
        extras = (stored.get(key, rows) for key in ("groups", "alphabet"))
        return Pool(stored["images"], stored["labels"], stored["is_test"], *extras)


@contextmanager
def cached_features() -> Iterator[None]:
    """Computes each image's inputs once. Stages see one image at a time, so the results stay the same."""
    known: dict[tuple[Sequence[Stage], int], np.ndarray] = {}

    def run_once(stages: Sequence[Stage], images: np.ndarray) -> np.ndarray:
        if len(stages) < 2:  # A single stage is quick, and its rows may be long
            return run_stages(stages, images)
        keys = [(stages, hash(image.tobytes())) for image in images]
        if new := [k for k, key in enumerate(keys) if key not in known]:
            known.update(zip([keys[k] for k in new], run_stages(stages, images[new]), strict=True))
        return np.array([known[key] for key in keys])

    def scatter_once(function: Any, images: np.ndarray) -> np.ndarray:
        keys = [((function.__self__,), hash(image.tobytes())) for image in images]
        if new := [k for k, key in enumerate(keys) if key not in known]:
            known.update(zip([keys[k] for k in new], _one_by_one(function, images[new]), strict=True))
        return np.array([known[key] for key in keys])

    def tidy_once(image: np.ndarray) -> np.ndarray:
        if (key := ((Tidy(),), hash(image.tobytes()))) not in known:
            known[key] = tidy(image)
        return known[key]

    with (
        patch("srm_nb.pictures._paper.tidy", tidy_once),
        patch("srm_nb.kernels._kernel.run_stages", run_once),
        patch("srm_nb.pictures._scattering._one_by_one", scatter_once),
    ):
        yield
