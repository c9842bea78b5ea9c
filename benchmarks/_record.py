"""Timing, and the stored tables that the docs show."""

import json
import os
import platform
import re
import time
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

import pandas as pd

from benchmarks._stamps import RESULTS, commit, probes

PACKAGES = {"numpy", "scipy", "numba", "scikit-learn", "pandas", "himalaya", "hopsy", "scikit-image", "torch"}


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of `repeats` runs, which leaves out warming up and other programs' load."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return model[1] if model else platform.machine()


def stamp(name: str) -> None:
    versions = {d.name: d.version for d in distributions() if d.name in PACKAGES}
    machine = {"processor": _processor(), "cores": os.cpu_count(), "python": platform.python_version()}
    code = {"commit": commit(), "probes": [round(answer, 6) for answer in probes(name)]}
    text = json.dumps(machine | {"versions": dict(sorted(versions.items()))} | code)
    (RESULTS / f"{name}.json").write_text(text + "\n")


def record(name: str, table: pd.DataFrame) -> None:
    """Print `table`, and store it with the code, versions and hardware that produced it."""
    print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}", flush=True)
    path, key = RESULTS / f"{name}.csv", table.columns[0]
    stored = pd.read_csv(path, dtype=str).get(key, []) if path.exists() else []
    if missing := set(stored) - set(table[key].astype(str)) | (
        set() if len(table) >= len(stored) else {"some rows"}
    ):
        path = path.with_suffix(".partial.csv")
        print(
            f"This lacks {min(missing)}, so it goes to {path.name}. To replace {name}.csv, delete that first."
        )
    else:
        stamp(name)
    table.to_csv(path, index=False, float_format="%.5g")
