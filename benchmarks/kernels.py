"""Smoothing and polynomial expansion against SciPy and scikit-learn, and the cost of the first call."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import ndimage, signal
from sklearn.metrics import pairwise
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_limits

from benchmarks._record import best_seconds, record
from srm_nb import SRMClassifier, load_digits
from srm_nb.kernels._kernel import FeatureMap, ViewMap
from srm_nb.kernels._patches import Patches
from srm_nb.kernels._polynomials import expand, polynomial_kernel
from srm_nb.kernels._views import views_of
from srm_nb.pictures._pictures import Pictures
from srm_nb.pictures._smoothing import _spread, smoothing_weights
from srm_nb.srm import smooth

FIRST_CALL = """
import time
start = time.perf_counter()
from srm_nb import SRMClassifier, load_digits
images, labels = load_digits()
for _ in range(2):
    print(time.perf_counter() - start)
    start = time.perf_counter()
    SRMClassifier().fit(images[:1800:3], labels[:1800:3])
print(time.perf_counter() - start)
"""


def _kernels() -> pd.DataFrame:
    rng, races = np.random.default_rng(0), []
    for count, side in [(1, 16), (2000, 16), (2000, 28), (200, 64)]:
        images, weights = rng.random((count, side, side)), smoothing_weights(side, side, 2)
        peers = {"signal.fftconvolve": partial(signal.fftconvolve, images, weights[None], "same", (1, 2))}
        if side == 16:
            peers["ndimage.convolve"] = partial(ndimage.convolve, images, weights[None], mode="constant")
        if count == 2000:
            peers["our compiled loop alone"] = partial(_spread, images, weights)
        races.append((f"smoothing {count:,} of {side} x {side}", partial(smooth, images, 2), peers))
    for inputs, order in [(64, 2), (12, 4)]:
        rows = rng.normal(size=(2000, inputs))
        peers = {
            f"PolynomialFeatures, {layout} order": partial(
                PolynomialFeatures(order, order=layout).fit_transform, rows
            )
            for layout in "CF"
        }
        races.append((f"order {order} of 2,000 x {inputs}", partial(expand, rows, order), peers))
    rows = rng.normal(size=(2000, 256))
    peers = {"pairwise.polynomial_kernel": partial(pairwise.polynomial_kernel, rows, rows, 2, 1)}
    races.append(("kernel of 2,000 x 256", partial(polynomial_kernel, rows, rows, 2), peers))

    table = pd.DataFrame(
        [
            (job, best_seconds(ours, 7), peer, best_seconds(theirs, 5))
            for job, ours, peers in races
            for peer, theirs in peers.items()
        ],
        columns=["job", "seconds", "peer", "peer_seconds"],
    )
    return table.assign(ratio=table["peer_seconds"] / table["seconds"])


def _shares_of_a_product() -> pd.DataFrame:
    """Each view's kernel between 600 and 600 images on one thread, beside a product of large matrices."""
    images, rows = load_digits()[0][:1200].reshape(2, 600, 16, 16), []
    with threadpool_limits(1):
        squares = {kind: np.ones((2, 2000, 2000), kind) for kind in (np.float32, np.float64)}
        peak = {kind: 2 * 2000**3 / best_seconds(partial(np.matmul, *pair)) for kind, pair in squares.items()}
        for name in ("upright", "centred", "marks", "whole", "blind"):
            view = views_of(Pictures.of(images[0]))[name]
            fitted = ViewMap.of(view, view.inputs(images[0]), np.ones(600))
            features = FeatureMap(view, (fitted,))
            (inputs,), terms = features.points(images[1]), float(fitted.landmarks.shape[1])
            if isinstance(inputs, Patches):  # Only the products of cells count, and not their sums and powers
                terms *= np.sum(1 - np.abs(np.arange(-inputs.reach, inputs.reach + 1)) / inputs.side) ** 2
            seconds, kind = (
                best_seconds(partial(features.of_points, [inputs]), 5),
                np.float32 if view.costly else np.float64,
            )
            stages = best_seconds(partial(view.inputs, images[1]))
            rows.append(
                (name, stages, seconds, (speed := 2 * terms * 600**2 / seconds) / 1e9, speed / peak[kind])
            )
    return pd.DataFrame(
        rows, columns=["view", "stages_seconds", "kernel_seconds", "gflops", "share_of_a_product"]
    )


def _one_prediction() -> pd.DataFrame:
    images, labels = (part[:1800:3] for part in load_digits())
    rows = []
    for views in ("upright", "whole + blind", "(upright + centred) * (1 + marks)"):
        model = SRMClassifier(views=views).fit(images, labels)
        rows.append((views, 1000 * best_seconds(partial(model.predict, images[:1]), 30)))
    return pd.DataFrame(rows, columns=["views", "milliseconds"])


def _first_calls() -> pd.DataFrame:
    rows = []
    with TemporaryDirectory() as cache:
        for process in ["first, which compiles", "second"]:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            printed = subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment, text=True)
            rows.append((process, *map(float, printed.split())))
    return pd.DataFrame(rows, columns=["process", "import_seconds", "first_fit_seconds", "next_fit_seconds"])


def run(data: Path | None) -> None:
    record("kernels", _kernels())
    record("kernels_views", _shares_of_a_product())
    record("kernels_prediction", _one_prediction())
    record("first_call", _first_calls())
