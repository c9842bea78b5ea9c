"""Small studies for `constants`, on sets that no constant was chosen on. Prints a row for each draw."""

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks._gathered import Measured, few_a_class, fit_and_test, with_copies
from benchmarks._shapes import CONFIRMING, Pool, cached_features, pool
from srm_nb import SRMClassifier, suggest


def _random_rows(source: Pool, rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.permutation(np.flatnonzero(~source.is_test))[:count]


def _trained_on(source: Pool, rows: np.ndarray, **options: np.ndarray) -> Measured:
    return fit_and_test(source, source.images[rows], source.labels[rows], source.test_rows(), **options)


def _with_pool(source: Pool, rng: np.random.Generator) -> Measured:
    rows = _random_rows(source, rng, 900)
    return _trained_on(source, rows[:100], unlabelled=source.images[rows])


def _suggested(source: Pool, rng: np.random.Generator) -> Measured:
    rows = _random_rows(source, rng, 600)
    images, labels = source.images[rows], source.labels[rows]
    asked = suggest(images, 50)
    for _ in range(2):
        asked = np.append(asked, suggest(images, 25, SRMClassifier().fit(images[asked], labels[asked])))
    return _trained_on(source, rows[asked], unlabelled=images)


def _few(source: Pool, rng: np.random.Generator) -> Measured:
    return few_a_class(source, rng, 3, 10) | {"error_from_one": few_a_class(source, rng, 1, 10)["test_error"]}


def _copies(source: Pool, rng: np.random.Generator) -> Measured:
    clean = few_a_class(source, rng, 8, 10)
    false_alarm = clean["warned_of_copies"] or clean["held_together"]
    return with_copies(source, rng, 4, 10, turned=True) | {"false_alarms": false_alarm}


_OF_FEW_CLASSES = ("chinese", "sudoku", "semeion")
# The sets, the number of draws, and the function that makes one
STUDIES: dict[str, tuple[tuple[str, ...], int, Callable[[Pool, np.random.Generator], Measured]]] = {
    "classifier": (
        CONFIRMING,
        3,
        lambda source, rng: _trained_on(source, source.draw(int(rng.integers(99)))[0]),
    ),
    "carried": (
        ("chinese", "sudoku", "cifar"),
        2,
        lambda source, rng: _trained_on(source, _random_rows(source, rng, 1500)),
    ),
    "pool": (_OF_FEW_CLASSES, 4, _with_pool),
    "suggested": (_OF_FEW_CLASSES, 4, _suggested),
    "few": (("kanji", "chinese", "semeion"), 10, _few),
    "copies": (("kanji", "chinese", "semeion"), 6, _copies),
}
COLUMNS = [
    "test_error",
    "estimate",
    "coverage",
    "width",
    "warned_of_copies",
    "held_together",
    "false_alarms",
    "error_from_one",
]

if __name__ == "__main__":
    names, draws, draw = STUDIES[sys.argv[1]]
    with warnings.catch_warnings(action="ignore"), cached_features():
        found = [
            (name, draw(pool(name, Path(sys.argv[2])), np.random.default_rng(seed)))
            for name in names
            for seed in range(draws)
        ]
    print(
        json.dumps(
            [{"data": name} | {key: float(row[key]) for key in COLUMNS if key in row} for name, row in found]
        )
    )
