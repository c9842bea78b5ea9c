"""The time and the error of the default fit on MNIST, beside an earlier release in the same run."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from tqdm import tqdm

from benchmarks._datasets import available
from benchmarks._record import record

RELEASE, ROOT = "4282db6", Path(__file__).parents[1]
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


def _fit(package: Path, data: Path, start: int, count: int) -> dict[str, Any]:
    """In a process of its own, which imports the `srm_nb` that lies in `package`."""
    command = [sys.executable, "-c", FIT, str(data.resolve()), str(start), str(start + count)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TQDM_DISABLE": "1"}
    return dict(json.loads(subprocess.check_output(command, cwd=package, env=environment)))


def run(data: Path | None) -> None:
    if data is None or "mnist" not in available(data):
        return
    rows = []
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "srm_nb"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        for count, draw in tqdm([(count, k) for count, draws in DRAWS.items() for k in range(draws)], "fits"):
            ours, theirs = (_fit(package, data, draw * count, count) for package in (ROOT, Path(folder)))
            rows.append(
                {"images": count} | ours | {f"release_{name}": value for name, value in theirs.items()}
            )
    rows += [{"images": count} | _fit(ROOT, data, 0, count) for count in tqdm(SEAMS, "seams")]
    sizes = pd.DataFrame(rows).groupby("images", sort=False)
    table = sizes.mean().assign(draws=sizes.size()).eval("ratio = release_seconds / seconds")
    record(
        "default_fit",
        table[["draws", "error", "release_error", "seconds", "release_seconds", "ratio"]].reset_index(),
    )
