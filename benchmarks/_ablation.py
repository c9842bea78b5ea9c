"""The best candidate of the default search on the design sets, with one ingredient changed at a time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.preprocessing import normalize

from srm_nb import SRMClassifier
from srm_nb.pictures._local_units import EDGES, local_units, pooled_units
from srm_nb.pictures._upright import MARGIN, Frames, find_frames, find_ink, resample

BETA, ORDER, COMPRESSION = 2, 2, 3


def variants(images: np.ndarray) -> Iterator[tuple[str, np.ndarray, SRMClassifier]]:
    """The name of each change, its features, and a classifier that is left only gamma to choose."""
    ink = find_ink(images)
    frames = find_frames(ink)

    def units(frames: Frames) -> np.ndarray:
        return pooled_units(resample(ink, frames), BETA, MARGIN)

    def flat(maps: np.ndarray) -> np.ndarray:
        return np.asarray(normalize(maps.reshape(len(images), -1)))

    full = units(frames)
    features = {
        "nothing": flat(full),
        "upright pixels in place of units": flat(resample(ink, frames)),
        "not set upright": local_units(images, BETA, normalise=False),
        "slant left in": flat(units(replace(frames, slant=np.zeros(len(images))))),
        "no smoothing": local_units(images, 0, normalise=True),
        "no bends": flat(full[:, :EDGES]),
        "no square root": flat(full**2),
        "length not fixed": full.reshape(len(images), -1),
    }
    for name, X in features.items():
        yield name, X, SRMClassifier(order=ORDER, compression=COMPRESSION)
    yield "order 1", flat(full), SRMClassifier(order=1)
    for compression in (0.01, 1):
        yield f"compression {compression}", flat(full), SRMClassifier(order=ORDER, compression=compression)
