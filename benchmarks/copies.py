"""Whether flipped and turned copies are found without groups, and distinct pictures are left alone."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from benchmarks._fields import has_fields, parts
from benchmarks._gathered import Measured, augmented, flanges
from benchmarks._record import record
from benchmarks._shapes import DIGITS, cached_features, has_shapes, pool
from srm_nb import SRMClassifier, read_dataset
from srm_nb.capacity._examples import distinct_examples
from srm_nb.pictures._pictures import Pictures
from srm_nb.pictures._preparation import Wanted, prepare
from srm_nb.trust._near_copies import find_near_copies

DRAWS, ORIGINALS, SIZES = 20, 50, (40, 100, 200)
# The constants were chosen on the design sets, and the others only check them. Sets that show one object
# several times (signs, meters, sudoku, silhouettes, tiles, casting) are not distinct.
COPIED = {"design": ("usps", "fashion", "dtd", "plankton"), "check": ("semeion", "kanji", "cifar", "flowers")}
DISTINCT = {
    "design": (
        *("bundled", "usps", "mnist", "kuzushiji", "omniglot", "arabic", "fashion", "street"),
        *("steel", "blood", "dtd", "plankton", "magtile", "elpv", "flanges"),
    ),
    "check": ("semeion", "kanji", "chinese", "cifar", "seedlings", "flowers", "sounds", "ksdd", "juice"),
}


def _labelled(name: str, data: Path) -> tuple[Any, np.ndarray]:
    """Up to 800 pictures of the first ten classes."""
    if name == "flanges":
        return flanges(np.random.default_rng(0), 300)
    images: Any
    if name in DIGITS or (data / "shapes" / f"{name}.npz").exists():
        images, labels = pool(name, data).images, pool(name, data).labels
        if images.min() < 0:  # USPS has its paper at -255
            images = (images + 255) / 2
    elif (data / "fields" / f"{name}.zip").exists():
        train, test = parts(name, data)
        images, labels = [*train[0], *test[0]], np.r_[train[1], test[1]]
    else:
        both = [read_dataset(data / "inspection" / f"{name}.zip", split=part) for part in ("train", "test")]
        images, labels = [*both[0].images, *both[1].images], np.r_[both[0].labels, both[1].labels]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(labels, np.unique(labels)[:10])))[:800]
    return _stacked([images[row] for row in rows]), labels[rows]


def _stacked(images: list[np.ndarray]) -> Any:
    return np.array(images) if len({image.shape for image in images}) == 1 else images


def _one_fit(images: Any, labels: np.ndarray, tested: Any, rng: np.random.Generator) -> Measured:
    """Each original has three copies. The test pictures are other originals, changed in the same way."""
    train, test = np.split(rng.permutation(len(labels)), [ORIGINALS])
    known = [images[row] for row in train] + [augmented(images[row], rng) for row in np.tile(train, 3)]
    model = SRMClassifier().fit(_stacked(known), np.tile(labels[train], 4))
    error = 1 - model.score(_stacked([tested[row] for row in test[:300]]), labels[test[:300]])
    low, high = model.error_interval_
    measured = {"test_error": error, "estimate": model.error_estimate_, "coverage": low <= error <= high}
    return measured | {"too_hopeful": error > high, "width": high - low}


@cached_features()
def copied(name: str, data: Path) -> dict[str, Any]:
    images, labels = _labelled(name, data)
    rng = np.random.default_rng(0)
    tested = [augmented(image, rng) if k % 4 else image for k, image in enumerate(images)]
    with warnings.catch_warnings(action="ignore"):
        fits = [_one_fit(images, labels, tested, np.random.default_rng(seed)) for seed in range(DRAWS)]
    return {"draws": DRAWS, **pd.DataFrame(fits).mean()}


def _is_suspected(pictures: Pictures, labels: np.ndarray) -> bool:
    examples, _ = distinct_examples(pictures, np.unique(labels, return_inverse=True)[1], np.ones(len(labels)))
    found = find_near_copies(examples)
    return found.doubtful or found.groups is not None


@cached_features()
def distinct(name: str, data: Path) -> dict[str, Any]:
    """The check alone, as `fit` makes it."""
    images, labels = _labelled(name, data)
    rng, (_, pictures) = np.random.default_rng(0), prepare(images, Wanted(parts=["whole"]))
    samples = [np.sort(rng.permutation(len(labels))[:size]) for size in SIZES * 7]
    with warnings.catch_warnings(action="ignore"):
        suspected = [_is_suspected(pictures.take(rows), labels[rows]) for rows in samples]
    return {"draws": len(samples), "suspected": np.mean(suspected)}


def run(data: Path | None) -> None:
    if data is None or not (has_shapes(data, "copies") and has_fields(data)):
        return
    for table, measure, sets in ("copies_distinct", distinct, DISTINCT), ("copies", copied, COPIED):
        cases = [{"data": name, "kind": kind} for kind, names in sets.items() for name in names]
        jobs = Parallel(-1, return_as="generator")(delayed(measure)(case["data"], data) for case in cases)
        rows = [case | found for case, found in zip(cases, tqdm(jobs, table, len(cases)), strict=True)]
        record(table, pd.DataFrame(rows))
