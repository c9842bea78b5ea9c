"""Rows for timing, and jobs that need a process of their own."""

import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from srm_nb import load_digits

Result = TypeVar("Result")


def shifted_digits(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The bundled digits, shifted and with noise, so that no two are the same. For timing only."""
    rng = np.random.default_rng(0)
    images, labels = load_digits()
    copies = np.empty((count, 16, 16), np.uint8)
    for start in range(0, count, len(images)):
        shifted = np.roll(images, rng.integers(-1, 2, size=2), axis=(1, 2))
        copies[start : start + len(images)] = (200 * shifted + rng.integers(50, size=images.shape))[
            : count - start
        ]
    return copies, np.resize(labels, count)


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gib() -> float:
    """The most memory that this process has held, as Linux counts it; NaN elsewhere."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(peak[1]) / 2**20 if peak else float("nan")
