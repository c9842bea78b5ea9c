"""`Inspector` on real parts, beside the distance to the nearest good patch in DINOv2's last layer.

It needs inspection/NAME.zip, each with train/good/, test/good/, test/defective/ and perhaps masks/.
"""

import time
import tracemalloc
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedKFold
from tqdm import tqdm

from benchmarks._record import record
from srm_nb import Inspector, read_dataset
from srm_nb.pictures._cropping import resized
from srm_nb.pictures._embeddings import PatchNetwork
from srm_nb.srm._classifier import record_of
from srm_nb.trust._inspection import PatchLeverage, conformal_threshold, families_of, patches_of, scores_of

# The design and its constants were chosen on the first three. The others only check them.
DESIGN, CHECK = ("magtile", "casting", "elpv"), ("ksdd", "juice")
RATE, SPLITS = 0.05, RepeatedKFold(n_splits=3, n_repeats=34, random_state=0)


class Parts:
    def __init__(self, path: Path) -> None:
        train, test = (read_dataset(path, split=part) for part in ("train", "test"))
        self.good, self.test = list(train.images), list(test.images)
        self.is_defective = np.asarray(test.labels == "defective")
        with zipfile.ZipFile(path) as archive:
            names = {Path(name).stem: name for name in archive.namelist() if "masks/" in name}
            self.masks = {
                k: np.asarray(Image.open(archive.open(names[stem])).convert("L")) > 0
                for k, stem in enumerate(Path(source).stem for source in test.sources)
                if self.is_defective[k] and stem in names
            }

    def figures(self, scores: np.ndarray, maps: Any) -> dict[str, float]:
        """A peak is on the defect if its pixel is, and near it within half a patch."""
        found = {"auroc": roc_auc_score(self.is_defective, scores)}
        peaks = []
        for k, mask in self.masks.items():
            patch_size = np.divide(mask.shape, 16)
            distances = ndimage.distance_transform_edt(~mask, sampling=1 / patch_size)
            peaks.append(distances.flat[resized(maps[k], mask.shape).argmax()] if mask.any() else np.inf)
        if peaks:
            found |= {
                "peak_on": 100 * np.mean(np.equal(peaks, 0)),
                "peak_near": 100 * np.mean(np.less(peaks, 0.5)),
            }
        return found


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def last_layer(network: Any, patches: np.ndarray) -> np.ndarray:
    """DINOv2's output at length 1, from our vectors, which lack only its last normalisation's weights."""
    norm = network._loaded.module.layernorm
    weight, bias = norm.weight.detach().numpy(), norm.bias.detach().numpy()
    tokens = (
        patches[..., -len(bias) :].reshape(len(patches), -1, len(bias)) * len(bias) ** 0.5 * weight + bias
    )
    return np.asarray(tokens / np.linalg.norm(tokens, axis=2, keepdims=True), np.float32)


def nearest_patch(good: np.ndarray, new: np.ndarray) -> np.ndarray:
    bank = good.reshape(-1, good.shape[2])
    return np.array([1 - (tokens @ bank.T).max(axis=1) for tokens in new])


def on_splits(patches: np.ndarray, families: list[tuple[int, float]]) -> dict[str, float]:
    """False alarms in % over random splits of good pictures, a third of which are tested."""
    rates = []
    for train, test in tqdm(list(SPLITS.split(patches)), "splits", leave=False):
        leverage, groups = PatchLeverage.of(patches[train], families), np.arange(len(train))
        usual, new = scores_of(leverage.held_out(groups)), scores_of(leverage(patches[test]))
        thresholds = conformal_threshold(usual, groups, RATE), np.quantile(usual, 1 - RATE)
        rates.append([100 * np.mean(new > threshold) for threshold in thresholds])
    ours, interpolated = np.transpose(rates)
    return {
        "random_splits": ours.mean(),
        "standard_error": ours.reshape(-1, 3).mean(axis=1).std(ddof=1) / np.sqrt(len(ours) / 3),
        "splits_over_9": 100 * np.mean(ours > 9),
        "by_quantile": interpolated.mean(),
    }


def on_set(name: str, parts: Parts, tables: dict[str, list[dict[str, Any]]]) -> None:
    kind = "design" if name in DESIGN else "check"
    for method, features in ("no network", None), ("dinov2", "dinov2"):
        model = Inspector(features, RATE).fit(parts.good)
        scores, fitted = -model.score_samples(parts.test), record_of(model)
        row = {"data": name, "kind": kind, "method": method}
        caught, given = (100 * np.mean(scores[own] > 1) for own in (parts.is_defective, ~parts.is_defective))
        tables["inspection"].append(row | parts.figures(scores, model.maps(parts.test)) | {"caught": caught})
        images = fitted.preparation.taken(parts.good + parts.test)
        patches = np.concatenate(list(patches_of(fitted.preparation, images)))
        good = patches[np.append(np.ones(len(parts.good), bool), ~parts.is_defective)]
        splits = on_splits(good, families_of(fitted.preparation, patches.shape[3]))
        tables["inspection_alarms"].append(row | {"given_split": given} | splits)

    bank, new = np.split(last_layer(fitted.preparation.embedding, patches), [len(parts.good)])
    distances = nearest_patch(bank, new)
    figures = parts.figures(np.sort(distances)[:, -3:].mean(axis=1), distances.reshape(-1, 16, 16))
    tables["inspection"].append(row | {"method": "nearest patch"} | figures)
    if name == DESIGN[0]:
        jobs = {
            "scoring 50 pictures": lambda: fitted.leverage(patches[-50:]),
            "the peer's search for them": lambda: nearest_patch(bank, new[-50:]),
        }
        for job, function in jobs.items():
            seconds = min(cpu_seconds(function) for _ in range(3))
            tables["inspection_speed"].append({"job": job, "cpu_seconds": seconds})


def growth(good: list[np.ndarray], count: int) -> dict[str, Any]:
    """Without a network, whose time is in proportion anyway. Noise makes the pictures differ."""
    rng = np.random.default_rng(0)
    pictures = [
        good[k % len(good)] ^ rng.integers(2, size=good[0].shape, dtype=np.uint8) for k in range(count)
    ]
    seconds = min(cpu_seconds(lambda: Inspector().fit(pictures)) for _ in range(2))
    tracemalloc.start()
    Inspector().fit(pictures)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"job": f"fitting {count:,} pictures", "cpu_seconds": seconds, "peak_mb": peak / 1e6}


def run(data: Path | None) -> None:
    if data is None or not (data / "inspection").is_dir():
        print("inspection: needs inspection/, so nothing was measured")
        return
    tables: dict[str, list[dict[str, Any]]] = {
        "inspection": [],
        "inspection_alarms": [],
        "inspection_speed": [],
    }
    embed, known = PatchNetwork._patches, dict[bytes, np.ndarray]()

    def once(network: PatchNetwork, picture: np.ndarray) -> np.ndarray:
        if (key := picture.tobytes()) not in known:
            known[key] = embed(network, picture)
        return known[key]

    with warnings.catch_warnings(action="ignore"), patch.object(PatchNetwork, "_patches", once):
        for name in tqdm(DESIGN + CHECK, "sets"):
            on_set(name, Parts(data / "inspection" / f"{name}.zip"), tables)
            known.clear()
        good = Parts(data / "inspection" / "elpv.zip").good
        tables["inspection_speed"] += [growth(good, count) for count in (100, 1000)]
    for name, rows in tables.items():
        record(name, pd.DataFrame(rows))
