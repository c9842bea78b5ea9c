"""The time and the error of the default fit on MNIST, also on both sides of each change of solver."""

import time
import warnings
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from benchmarks._datasets import available, load
from benchmarks._record import record
from srm_nb import SRMClassifier

DRAWS = {600: 5, 2000: 3, 6000: 2, 5000: 1, 5001: 1, 10_000: 1, 10_001: 1}


def run(data: Path | None) -> None:
    if data is None or "mnist" not in available(data):
        return
    (images, labels), test, rows = load("mnist", data), load("mnist-test", data), []
    with warnings.catch_warnings(action="ignore"):
        SRMClassifier().fit(images[-500:], labels[-500:])  # Warms up
        for count, draw in tqdm([(count, k) for count, draws in DRAWS.items() for k in range(draws)], "fits"):
            some, start = slice(draw * count, (draw + 1) * count), time.perf_counter()
            model = SRMClassifier().fit(images[some], labels[some])
            seconds = time.perf_counter() - start
            rows.append({"images": count, "error": 100 * (1 - model.score(*test)), "seconds": seconds})
    sizes = pd.DataFrame(rows).groupby("images", sort=False)
    record(
        "default_fit", sizes.mean().assign(draws=sizes.size())[["draws", "error", "seconds"]].reset_index()
    )
