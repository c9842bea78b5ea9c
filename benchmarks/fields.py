"""Test error on textures, cells and photographs, beside two pretrained networks."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from benchmarks._fields import CHECK, DESIGN, has_fields, parts
from benchmarks._probe import Probe
from benchmarks._record import record
from srm_nb import SRMClassifier

METHODS: dict[str, Callable[[], Any]] = {
    "SRMClassifier()": SRMClassifier,
    "ResNet-50 probe": lambda: Probe("microsoft/resnet-50", 128),
    "DINOv2 probe": lambda: Probe("dinov2"),
    "with DINOv2": lambda: SRMClassifier(features="dinov2"),
}


def _contest(name: str, data: Path) -> Iterator[dict[str, Any]]:
    for swapped, (known, (pictures, labels)) in enumerate([parts(name, data), parts(name, data)[::-1]]):
        case = {"data": name, "kind": "design" if name in DESIGN else "check", "swapped": swapped}
        case |= {"tested": len(labels)}
        for method, make in METHODS.items():
            model = make().fit(*known)
            low, high = 100 * np.array(getattr(model, "error_interval_", [np.nan] * 2))
            views = getattr(model, "best_params_", {}).get("views")
            error = 100 * np.mean(model.predict(pictures) != labels)
            yield case | {"method": method, "error": error, "low": low, "high": high, "views": views}


def run(data: Path | None) -> None:
    if data is None or not has_fields(data):
        return
    with warnings.catch_warnings(action="ignore"):
        rows = [row for name in tqdm(DESIGN + CHECK) for row in _contest(name, data)]
    record("fields", pd.DataFrame(rows))
