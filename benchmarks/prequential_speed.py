"""The time of a fit by the prequential bound, over that of one by leave-one-out."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._record import best_seconds, record
from benchmarks.prequential import SEARCHES
from srm_nb import SRMClassifier, load_digits


def run(data: Path | None) -> None:
    images, labels = (part[np.random.default_rng(0).permutation(2000)] for part in load_digits())
    rows = []
    for count in 600, 2000:
        for search, parameters in SEARCHES.items():
            models = (
                SRMClassifier(criterion=name).set_params(**parameters) for name in ("loo", "prequential")
            )
            usual, own = (
                best_seconds(partial(model.fit, images[:count], labels[:count])) for model in models
            )
            rows.append((search, count, usual, own, own / usual))
    columns = ["search", "examples", "leave_one_out_seconds", "prequential_seconds", "ratio"]
    record("prequential_speed", pd.DataFrame(rows, columns=columns))
