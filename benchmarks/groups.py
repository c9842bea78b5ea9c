"""The time of the default fit with groups, against the same fit without."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._jobs import shifted_digits
from benchmarks._record import best_seconds, record
from srm_nb import SRMClassifier, load_digits


def run(data: Path | None) -> None:
    rows = []
    for count, numbers in {600: (2, 10, 60, 300), 2000: (10,), 6000: (10,)}.items():
        images, labels = (part[np.random.default_rng(0).permutation(2000)[:count]] for part in load_digits())
        fit = partial(SRMClassifier().fit, *((images, labels) if count <= 2000 else shifted_digits(count)))
        repeats = 3 if count < 3000 else 1
        dealt = [np.random.default_rng(0).integers(n_groups, size=count) for n_groups in numbers]
        for groups in [*dealt, np.where(np.arange(count) % 10, 0, 1 + np.arange(count) // 10 % 20)]:
            with warnings.catch_warnings(action="ignore"):
                plain, grouped = (
                    best_seconds(fit, repeats),
                    best_seconds(partial(fit, groups=groups), repeats),
                )
            sizes = np.unique_counts(groups).counts
            rows.append((count, len(sizes), sizes.max() / count, grouped, plain, grouped / plain))
    record(
        "groups",
        pd.DataFrame(
            rows, columns=["images", "groups", "largest", "seconds", "seconds_without", "times_as_long"]
        ),
    )
