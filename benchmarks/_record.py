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

RESULTS = Path(__file__).parent / "results"
PACKAGES = {"numpy", "scipy", "numba", "scikit-learn", "pandas", "himalaya", "hopsy", "scikit-image", "dask"}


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


def record(name: str, table: pd.DataFrame) -> None:
    """Print `table`, and store it with the versions and hardware that produced it."""
    print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}", flush=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.5g")
    versions = {d.name: d.version for d in distributions() if d.name in PACKAGES}
    machine = {"processor": _processor(), "cores": os.cpu_count(), "python": platform.python_version()}
    text = json.dumps(machine | dict(sorted(versions.items())), indent=1)
    (RESULTS / "environment.json").write_text(text + "\n")
