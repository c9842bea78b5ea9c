"""Whole sheets: how many are found and read without a fault, and what cutting costs."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks._record import best_seconds, record
from srm_nb import SRMClassifier, read_dataset
from srm_nb.regions._grids import cut_sheet

SETS = {"sudoku": (9, 9), "kannada": (40, 32)}
SINGLE = {"font_grid": (9, 12), "font_template": (10, 8), "persian_a": (21, 14)}


def _cut(picture: np.ndarray, grid: tuple[int, int]) -> bool:
    try:
        return bool(cut_sheet(picture, grid))
    except ValueError:
        return False


def _found(pictures: Any, grid: tuple[int, int]) -> dict[str, int]:
    rows, columns = grid
    wrong = [(rows + 1, columns), (rows, columns - 1), (rows // 3, columns // 3), (2 * rows, columns)]
    return {
        "sheets": len(pictures),
        "found": sum(_cut(picture, grid) for picture in pictures),
        "wrong_grids_asked": len(wrong) * len(pictures),
        "wrong_grids_cut": sum(_cut(picture, other) for picture in pictures for other in wrong),
    }


def _read(path: Path, grid: tuple[int, int]) -> dict[str, Any]:
    train, test = (read_dataset(path, grid=grid, split=part) for part in ("train", "test"))
    model = SRMClassifier().fit(train.images, train.labels, groups=train.groups)
    right = (model.predict(test.images) == test.labels).reshape(-1, grid[0] * grid[1])
    pictures = read_dataset(path, split="test", label="none").images
    return _found(pictures, grid) | {
        "without_fault": int(right.all(axis=1).sum()),
        "cells_right": 100 * right.mean(),
        "estimate": 100 * model.error_estimate_,
        "cut_seconds": best_seconds(lambda: [_cut(picture, grid) for picture in pictures]),
        "predict_seconds": best_seconds(lambda: model.predict(test.images)),
    }


def run(data: Path | None) -> None:
    if data is None or not (folder := data / "sheets").is_dir():
        print("sheets: needs sheets/, so nothing was measured")
        return
    with warnings.catch_warnings(action="ignore"):
        rows = [{"data": name} | _read(folder / f"{name}.zip", grid) for name, grid in SETS.items()]
        rows += [{"data": n} | _found(read_dataset(folder / f"{n}.jpg").images, g) for n, g in SINGLE.items()]
    record("sheets", pd.DataFrame(rows))
