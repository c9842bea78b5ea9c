"""Time and memory of a fit on a memory-mapped file, at 6,000, 60,000 and 600,000 rows."""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from benchmarks._jobs import shifted_digits
from benchmarks._record import record
from srm_nb import SRMClassifier

MODELS: dict[str, dict[str, Any]] = {
    "order 1": {"order": 1, "beta": 1, "local": False},
    "local units, 1,000 landmarks": {
        "views": "polynomial(upright, local_units(2, 1.25), order=2, compression=3)",
        "n_landmarks": 1000,
    },
}


def _measure(model: SRMClassifier, images: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    tracemalloc.start()
    start = time.perf_counter()
    model.fit(images, labels)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


def run(data: Path | None) -> None:
    images, labels = shifted_digits(600_000)
    rows = []
    with TemporaryDirectory() as folder:
        np.save(Path(folder) / "images.npy", images)
        mapped = np.load(Path(folder) / "images.npy", mmap_mode="r")
        for name, parameters in MODELS.items():
            SRMClassifier(**parameters).fit(mapped[:2000], labels[:2000])
            for count in tqdm([6_000, 60_000, 600_000], name):
                rows.append(
                    (name, count, *_measure(SRMClassifier(**parameters), mapped[:count], labels[:count]))
                )
        del mapped
    record("scaling", pd.DataFrame(rows, columns=["model", "rows", "seconds", "peak_mib"]))
