"""Many things in one picture: F1 beside a threshold with connected parts, strings, and what finding costs."""

import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from benchmarks._record import record
from srm_nb import Finder, SRMClassifier
from srm_nb.app._inputs import read_annotated
from srm_nb.pictures._images import Images
from srm_nb.regions._finding import Finding, Found
from srm_nb.regions._regions import EDGES, Objects, Score, areas, cut_boxes, tally
from srm_nb.regions._strings import text_score
from srm_nb.srm._classifier import record_of

SETS = {"cheques": "design", "blood": "design", "sums": "check", "screws": "check"}


def _read(path: Path, part: str) -> tuple[Images, list[Objects]]:
    found, truths, _ = read_annotated(path, {"split": part})
    return found.images, truths


def _text(marked: Objects) -> str:
    return Found(marked, np.ones(len(marked.boxes)), 0.0).text


def _parts(picture: np.ndarray, polarity: int, least: float) -> np.ndarray:
    grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    found = cv2.connectedComponentsWithStats(cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU | polarity)[1])[2][1:]
    boxes = np.hstack([found[:, :2], found[:, :2] + found[:, 2:4]]).astype(float)
    return np.asarray(boxes[areas(boxes) >= least])


def _peer(pictures: Images, truths: list[Objects], new: Images) -> list[Objects]:
    """Otsu's threshold, its connected parts, and the classifier of the marked boxes."""
    least = np.quantile(areas(np.vstack([truth.boxes for truth in truths])), 0.01) / 2
    pairs = list(zip(pictures, truths, strict=True))

    def error(polarity: int) -> float:
        boxes = [(_parts(picture, polarity, least), truth.boxes) for picture, truth in pairs]
        return Score.of(tally(Objects(a, a[:, 0] * 0), Objects(b, b[:, 0] * 0)) for a, b in boxes).error

    polarity = min(cv2.THRESH_BINARY, cv2.THRESH_BINARY_INV, key=error)
    crops = [crop for picture, truth in pairs for crop in cut_boxes(picture, truth.boxes)]
    model, found = SRMClassifier().fit(crops, np.hstack([t.labels for t in truths if len(t.labels)])), []
    for picture in new:
        boxes = _parts(picture, polarity, least)
        found.append(
            Objects(boxes, model.predict(cut_boxes(picture, boxes)) if len(boxes) else np.array([], str))
        )
    return found


def _seconds(job: Callable[[], object], repeats: int = 1) -> float:
    least = np.inf
    for _ in range(repeats):
        start = time.process_time()
        job()
        least = min(least, time.process_time() - start)
    return least


def costs(finding: Finding, pictures: Sequence[np.ndarray]) -> dict[str, float]:
    """CPU seconds. Ten times the objects are ten copies of a picture in one, unless that is too large."""
    shortlists = list(map(finding.shortlist, pictures))
    whole = _seconds(lambda: list(map(finding, pictures)), 2)
    classifying = _seconds(lambda: [finding.chances(scene, boxes) for scene, boxes, _ in shortlists], 2)
    tiled = np.tile(np.atleast_3d(pictures[0]), (2, 5, 1))
    try:
        tenfold = _seconds(lambda: finding(tiled), 2) / _seconds(lambda: finding(pictures[0]), 2)
    except ValueError:
        tenfold = np.nan
    return {"seconds": whole / len(pictures), "over_classifying": whole / classifying, "tenfold": tenfold}


def of_boxes(path: Path) -> dict[str, Any]:
    (pictures, truths), (new, wanted), finder = _read(path, "train"), _read(path, "test"), Finder()
    rows = [(k, *box, label) for k, truth in enumerate(truths) for box, label in zip(*truth, strict=True)]
    seconds = _seconds(lambda: finder.fit(pictures, pd.DataFrame(rows, columns=["picture", *EDGES, "label"])))
    found = [record_of(finder)(picture).objects for picture in new]
    return {
        "pictures": len(pictures),
        "objects": len(rows),
        "peer": 1 - Score.of(map(tally, _peer(pictures, truths, new), wanted)).error,
        "f1": 1 - Score.of(map(tally, found, wanted)).error,
        "estimate": 1 - finder.error_estimate_,
        "low": 1 - finder.error_interval_[1],
        "high": 1 - finder.error_interval_[0],
        "fit_seconds": seconds,
    } | costs(record_of(finder), list(new[:5]))


def of_texts(path: Path) -> dict[str, Any]:
    """The shares of the test pictures that are read exactly."""
    (pictures, truths), (new, wanted), finder = _read(path, "train"), _read(path, "test"), Finder()
    seconds = _seconds(lambda: finder.fit(pictures, texts=list(map(_text, truths))))
    read, texts = finder.predict(new), list(map(_text, wanted))
    return {
        "pictures": len(pictures),
        "peer_with_boxes": 1 - text_score(list(map(_text, _peer(pictures, truths, new))), texts).error,
        "exact": 1 - text_score(list(read["prediction"]), texts).error,
        "estimate": 1 - finder.error_estimate_,
        "confidence": read["confidence"].mean(),
        "fit_seconds": seconds,
    }


def run(data: Path | None) -> None:
    if data is None or not (folder := data / "objects").is_dir():
        print("objects: needs objects/, so nothing was measured")
        return
    with warnings.catch_warnings(action="ignore"):
        rows = [
            {"data": name, "kind": kind} | of_boxes(folder / f"{name}.zip") for name, kind in SETS.items()
        ]
        record("objects", pd.DataFrame(rows))
        record("objects_strings", pd.DataFrame([{"data": "cheques"} | of_texts(folder / "cheques.zip")]))
