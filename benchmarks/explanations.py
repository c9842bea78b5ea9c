"""Whether the map of `explain` points at the evidence, and what an explanation costs."""

import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage

from benchmarks._fields import has_fields, parts
from benchmarks._record import record
from srm_nb import SRMClassifier, load_digits

SIDE, MARK, TESTED = 48, 12, 40
KERNELS: dict[str, dict[str, Any]] = {
    "linear": {"order": 1, "local": False},
    "second order": {"order": 2, "local": False},
    **{name: {"views": name} for name in ("upright", "units", "centred", "whole", "blind", "colour", "hues")},
    **{name: {"views": name} for name in ("scattering", "scattering_rotations", "grain", "whole * colour")},
    "a function": {"views": "features", "features": lambda X: X[:, ::2, ::2].reshape(len(X), -1)},
    "dinov2": {"views": "features", "features": "dinov2"},
}


def planted(count: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pictures, classes and masks. Each has a digit that tells nothing, and its class's mark."""
    rng, digits, (down, across) = np.random.default_rng(seed), load_digits()[0], np.mgrid[:MARK, :MARK] - 5.5
    shapes = [
        np.minimum(abs(down), abs(across)) < 2,
        abs(np.hypot(down, across) - 4.5) < 1.5,
        (down + 5.5) % 4 < 2,
        abs(down) + abs(across) < 6.5,
    ]
    inks = np.array([[1, 0.5, 0.5], [0.4, 1, 0.4], [0.6, 0.6, 1], [0.9, 0.9, 0.2]])
    pictures, masks = np.zeros((count, SIDE, SIDE, 3)), np.zeros((count, SIDE, SIDE), bool)
    labels = np.arange(count) % 4
    for picture, mask, label in zip(pictures, masks, labels, strict=True):
        picture[16:32, 16:32] = 0.8 * digits[rng.integers(len(digits))][..., None]
        top, left = np.multiply(divmod(label, 2), 32) + rng.integers(1, 4, 2)
        picture[top : top + MARK, left : left + MARK] = shapes[label][..., None] * inks[label]
        mask[top : top + MARK, left : left + MARK] = True
    return pictures + rng.normal(0, 0.02, pictures.shape), labels, masks


def cpu_seconds(job: Callable[[np.ndarray], object], pictures: list[np.ndarray]) -> float:
    start = time.process_time()
    for picture in pictures:
        job(picture)
    return (time.process_time() - start) / len(pictures)


def on_marks(name: str) -> dict[str, object]:
    (X, y, _), (new, truth, masks) = planted(120, 0), planted(TESTED, 1)
    model = SRMClassifier(**KERNELS[name]).fit(X, y)
    hits = [mask.flat[model.explain(each).map.argmax()] for each, mask in zip(new, masks, strict=True)]
    return {"kernel": name, "right": 100 * model.score(new, truth), "peak_on_mark": 100 * np.mean(hits)}


def _fall(model: SRMClassifier, picture: np.ndarray, ranking: np.ndarray) -> float:
    blanked = picture.copy()
    top = np.unravel_index(np.argsort(-ranking, axis=None)[: ranking.size // 10], ranking.shape)
    blanked[top] = np.median(picture, axis=(0, 1))
    before, after = model.decision_function([picture, blanked])
    return float((before - after)[before.argmax()])


def on_blanking(name: str, X: Any, y: np.ndarray, new: Any, **parameters: Any) -> dict[str, object]:
    """A random tenth is scattered pixels, or blobs as smooth as the map's windows."""
    model, rng, falls = SRMClassifier(**parameters).fit(X, y), np.random.default_rng(0), []
    some = [new[k] for k in rng.choice(len(new), TESTED + 5, replace=False)]
    first = cpu_seconds(model.explain, some[:1])
    for picture in some[:TESTED]:
        noise = rng.normal(size=picture.shape[:2])
        rankings = (
            model.explain(picture).map,
            noise,
            ndimage.gaussian_filter(noise, len(noise) / 16, mode="wrap"),
        )
        falls.append([_fall(model, picture, ranking) for ranking in rankings])
    # A network remembers its vectors, so only new pictures are timed
    predicting = cpu_seconds(lambda picture: model.predict([picture]), some[TESTED:])
    explaining = cpu_seconds(model.explain, [picture[:, ::-1] for picture in some[TESTED:]])
    return {
        "data": name,
        **dict(zip(["top_tenth", "random_pixels", "random_blobs"], np.mean(falls, axis=0), strict=True)),
        "first_seconds": first,
        "seconds": explaining,
        "predictions": explaining / predicting,
    }


def run(data: Path | None) -> None:
    with warnings.catch_warnings(action="ignore"):
        record("explanations_marks", pd.DataFrame(map(on_marks, KERNELS)))
        images, labels = load_digits()
        rows = [on_blanking("digits", images[::5], labels[::5], images[1::5])]
        if data and has_fields(data):
            for name, features in ("steel", None), ("dtd", None), ("flowers", None), ("flowers", "dinov2"):
                (X, y), (new, _) = parts(name, data)
                rows.append(
                    on_blanking(f"{name}, dinov2" if features else name, X, y, new, features=features)
                )
        record("explanations", pd.DataFrame(rows))
