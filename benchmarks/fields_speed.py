"""What scattering costs: beside Kymatio, and beside a network."""

import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.fft
from kymatio.scattering2d.frontend.numpy_frontend import ScatteringNumPy2D

from benchmarks._fields import has_fields, parts
from benchmarks._record import record
from srm_nb import SRMClassifier
from srm_nb.pictures import _embeddings
from srm_nb.pictures._cropping import Grey
from srm_nb.pictures._scattering import ANGLES, SCALES, scatter


@cache
def _window(samples: int) -> np.ndarray:
    """Kymatio's Gaussian means along a period of 128 pixels, at its six inner places."""
    apart = (np.arange(samples) * 128 / samples - np.arange(16, 112, 16)[:, None] + 64) % 128 - 64
    weights = np.exp(-((apart / (0.8 * 2 ** (SCALES - 1))) ** 2) / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _as_kymatio(grey: np.ndarray) -> np.ndarray:
    """Our coefficients, in its order. Its first angle is our second."""
    first, second = [], list[list[np.ndarray]]()
    for maps in scatter(scipy.fft.fft2(grey)):
        means = np.roll(_window(maps.shape[-1]) @ maps @ _window(maps.shape[-1]).T, -1, range(maps.ndim - 2))
        if maps.ndim == 3:
            first.append(means)
            second.append([])
        else:
            second[-1].append(means)
    return np.vstack(first + [np.hstack(each).reshape(-1, 6, 6) for each in second if each])


def _cpu_seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        _embeddings._KNOWN.clear()
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def run(data: Path | None) -> None:
    if data is None or not has_fields(data):
        return
    pictures, labels = parts("dtd", data)[0]
    greys = np.pad(Grey()(np.array(pictures[:20])) / 255, ((0, 0), (16, 16), (16, 16)), "reflect").astype("f")
    kymatio = ScatteringNumPy2D(SCALES, (96, 96), ANGLES, pre_pad=True)
    ours, theirs = np.array([_as_kymatio(grey) for grey in greys]), kymatio(greys)[:, 1:]
    jobs: dict[str, tuple[Callable[[], object], ...]] = {
        "scattering 20 pictures, beside Kymatio": (
            lambda: [_as_kymatio(grey) for grey in greys],
            lambda: [kymatio(grey) for grey in greys],
        ),
        "the default fit on 300 pictures of 96 pixels, beside embedding them with DINOv2": (
            lambda: SRMClassifier().fit(pictures, labels),
            partial(_embeddings.Network.suited_to("dinov2", pictures, "none"), pictures),
        ),
    }
    with warnings.catch_warnings(action="ignore"):
        rows = [(job, *map(_cpu_seconds, both)) for job, both in jobs.items()]
    table = pd.DataFrame(rows, columns=["job", "seconds", "peer_seconds"]).eval(
        "ratio = peer_seconds / seconds"
    )
    table.loc[0, "relative_difference"] = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    record("fields_speed", table)
