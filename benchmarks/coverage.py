"""Whether the error figure holds, for independent samples and for data as people gather them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from benchmarks import _decisions, _gathered, _independent
from benchmarks._datasets import available
from benchmarks._record import record
from benchmarks._shapes import cached_features, pool

DRAWS = 100
# The table that it goes to, the data, the case in words, and the function that makes one draw
Case = tuple[str, str, str, Callable[..., Any]]
CASES: list[Case] = [
    (
        "groups",
        "signs",
        "3 signs a class, 5 frames each",
        partial(_gathered.groups_a_class, count=3, frames=5),
    ),
    ("groups", "meters", "10 meters", partial(_gathered.some_groups, count=10)),
    ("groups", "chinese", "10 writers", partial(_gathered.some_groups, count=10)),
    ("groups", "sudoku", "12 photographs", partial(_gathered.some_groups, count=12)),
    *[
        ("few", name, f"{count} a class", partial(_gathered.few_a_class, count=count, n_classes=n_classes))
        for name, n_classes in {"omniglot": 40, "kanji": 40, "bundled": 10, "mnist": 10}.items()
        for count in (2, 3, 5)
    ],
    ("one", "omniglot", "1 a class", _gathered.one_a_class),
    ("copies", "omniglot", "3 a class, saved again", partial(_gathered.with_copies, count=3, n_classes=20)),
    ("copies", "mnist", "10 a class, saved again", partial(_gathered.with_copies, count=10, n_classes=10)),
    (
        "copies",
        "mnist",
        "5 a class, turned twice",
        partial(_gathered.with_copies, count=5, n_classes=10, turned=True),
    ),
    (
        "copies",
        "signs",
        "3 signs a class, no groups",
        partial(_gathered.groups_a_class, count=3, frames=5, given=False),
    ),
    *[
        ("strangers", name, "2 unknown classes", _gathered.unknown_classes)
        for name in ("mnist", "kuzushiji", "fashion")
    ],
    ("accept", "kuzushiji", "600 labels, target 2%", _decisions.accepting),
    ("accept", "cifar", "60 cats and dogs, target 35%", _decisions.cats_and_dogs),
    ("accept", "mnist", "600 labels, 10.3% wrong at random, target 10%", _decisions.under_flat_noise),
    *[
        ("suspects", name, "300 labels, 5% wrong", _decisions.suspecting)
        for name in ("kuzushiji", "mnist", "fashion")
    ],
    ("rare", "kuzushiji", "95 to 5, balanced", _gathered.rare_class),
]


def measure(case: Case, data: Path) -> pd.DataFrame:
    """The means over the draws, in one row or in a row for each method."""
    _, name, words, draw = case
    with cached_features():
        found = [draw(pool(name, data), np.random.default_rng(seed)) for seed in range(DRAWS)]
    table = pd.DataFrame(row for rows in found for row in (rows if isinstance(rows, list) else [rows]))
    table = table.assign(data=name, case=words, draws=DRAWS)
    return (
        table.groupby(list(table.filter(["data", "case", "method", "draws"])), sort=False)
        .mean()
        .reset_index()
    )


def run(data: Path | None) -> None:
    names = available(data)
    if data is None or "mnist" not in names or not (data / "shapes").is_dir():
        print("coverage: needs mnist/ and shapes/, so nothing was measured")
        return
    jobs = [delayed(_independent.draws)(name, data) for name in names] + [
        delayed(measure)(c, data) for c in CASES
    ]
    tables = list(tqdm(Parallel(-1, return_as="generator")(jobs), "cases", total=len(jobs)))
    _independent.record_tables(pd.concat(tables[: len(names)]))
    for kind in dict.fromkeys(case[0] for case in CASES):
        record(
            f"coverage_{kind}",
            pd.concat(t for c, t in zip(CASES, tables[len(names) :], strict=True) if c[0] == kind),
        )
