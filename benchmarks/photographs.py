"""Peak memory and time of a fit on a folder of colour JPEGs, by their size and their number."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from tqdm import tqdm

from benchmarks._record import record

# 128 is the largest side that is not cropped.
CASES = [*((300, side) for side in (100, 128, 200, 500, 4000)), (3000, 200)]
_FIT = """
import json, os, resource, sys, time
from srm_nb import SRMClassifier, read_dataset, save_model

start = time.process_time()
data = read_dataset(sys.argv[1])
save_model(SRMClassifier().fit(data.images, data.labels), sys.argv[2])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
seconds, size = time.process_time() - start, os.path.getsize(sys.argv[2])
print(json.dumps({"peak_mb": peak / 1e6, "cpu_seconds": seconds, "model_mb": size / 1e6}))
"""


def write_photographs(folder: Path, count: int, side: int) -> None:
    """Coloured clouds under stripes, whose width is the class."""
    rng, (down, across) = np.random.default_rng(0), np.mgrid[:100, :100]
    for k in range(count):
        label, angle = k % 4, rng.uniform(0, np.pi)
        stripes = np.sin((np.cos(angle) * down + np.sin(angle) * across) / (1 + label / 2))
        clouds = Image.fromarray(rng.integers(50, 200, (5, 5, 3), np.uint8)).resize((100, 100))
        levels = np.asarray(clouds) + 20 * stripes[..., None] + rng.normal(0, 8, (100, 100, 3))
        picture = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        picture.resize((side, side), Image.Resampling.NEAREST).save(folder / str(label) / f"{k}.jpg")


def measured(count: int, side: int) -> dict[str, float]:
    """In a process of its own, whose peak includes the interpreter and the libraries."""
    with TemporaryDirectory() as folder:
        write_photographs(Path(folder, "photographs"), count, side)
        command = [sys.executable, "-c", _FIT, f"{folder}/photographs", f"{folder}/model.npz"]
        return {"photographs": count, "side": side, **json.loads(subprocess.check_output(command))}


def run(data: Path | None) -> None:
    measured(40, 300)  # Fills the cache of compiled loops
    record("photographs", pd.DataFrame([measured(*case) for case in tqdm(CASES, "folders")]))
