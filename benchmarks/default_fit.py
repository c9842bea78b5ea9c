"""The time and the error of the default fit on MNIST, beside an earlier release in the same run."""

from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from benchmarks._datasets import available
from benchmarks._record import record
from benchmarks._release import RELEASE, ROOT, answer_of, package_at

DRAWS = {600: 5, 2000: 3, 6000: 2}  # Beside the release
SEAMS = (5000, 5001, 10_000, 10_001)
FIT = """
import json, sys, time, warnings
from pathlib import Path
from benchmarks._datasets import load
from srm_nb import SRMClassifier
warnings.simplefilter("ignore")
(images, labels), test = (load(name, Path(sys.argv[1])) for name in ("mnist", "mnist-test"))
SRMClassifier().fit(images[-500:], labels[-500:])  # Warms up
rows, start = slice(*map(int, sys.argv[2:])), time.perf_counter()
model = SRMClassifier().fit(images[rows], labels[rows])
print(json.dumps({"seconds": time.perf_counter() - start, "error": 100 * (1 - model.score(*test))}))
"""


def timed_fit(package: Path, data: Path, start: int, count: int) -> dict[str, Any]:
    return dict(answer_of(FIT, package, data.resolve(), start, start + count))


def run(data: Path | None) -> None:
    if data is None or "mnist" not in available(data):
        return
    rows = []
    with package_at(RELEASE) as released:
        for count, draw in tqdm([(count, k) for count, draws in DRAWS.items() for k in range(draws)], "fits"):
            ours, theirs = (timed_fit(package, data, draw * count, count) for package in (ROOT, released))
            rows.append(
                {"images": count} | ours | {f"release_{name}": value for name, value in theirs.items()}
            )
    rows += [{"images": count} | timed_fit(ROOT, data, 0, count) for count in tqdm(SEAMS, "seams")]
    sizes = pd.DataFrame(rows).groupby("images", sort=False)
    table = sizes.mean().assign(draws=sizes.size()).eval("ratio = release_seconds / seconds")
    record(
        "default_fit",
        table[["draws", "error", "release_error", "seconds", "release_seconds", "ratio"]].reset_index(),
    )
