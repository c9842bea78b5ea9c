"""The test of a batch: how often ordinary batches warn, and how often slips and turned sheets are caught."""

import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks._record import record
from benchmarks._shapes import DIGITS, cached_features, has_shapes, pool
from srm_nb import SRMClassifier, read_dataset
from srm_nb.pictures._images import Images
from srm_nb.srm._batches import unlikeness
from srm_nb.srm._classifier import fitted_of

# The thresholds were chosen on the design sets. The check sets were run once they were fixed.
DESIGN = ("bundled", "usps", "kuzushiji", "arabic", "fashion", "signs", "meters", "street", "silhouettes")
DESIGN_FIELDS = ("fields/blood.zip", "fields/plankton.zip")
CHECK = ("mnist", "semeion", "kanji", "sudoku", "cifar")
CHECK_FILES = ("check/hasy.npz", "check/hijja.npz", "check/kannada.npz", "check/pneumonia.npz")
CHECK_FIELDS = ("check/fields/leaves.zip", "check/fields/pollen.zip")
TRAINING, SIZES, SLIP_SIZES = (60, 300), (1, 2, 4, 10, 30, 300), (1, 10, 300)
SLIPS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mirrored": np.fliplr,
    "upside down": lambda picture: np.rot90(picture, 2),
    "turned to the left": np.rot90,
    "inverted": lambda picture: 255 - picture,
}
SHEETS = {"sudoku": (9, 9), "kannada": (40, 32)}
Part = tuple[Any, np.ndarray, np.ndarray | None]


def _taken(images: Any, rows: np.ndarray) -> Any:
    return images[rows] if isinstance(images, np.ndarray) else [images[row] for row in rows]


def _parts(name: str, data: Path) -> list[Part]:
    """The pictures, labels and groups of the training part and of the test part."""
    if name.endswith(".zip"):
        both = [read_dataset(data / name, split=part) for part in ("train", "test")]
        return [(each.images, np.asarray(each.labels), None) for each in both]
    if name in DIGITS:
        stored = vars(pool(name, data))
    else:
        stored = dict(np.load(data / (name if name in CHECK_FILES else f"shapes/{name}.npz")))
    images, labels, groups = stored["images"], stored["labels"], stored.get("groups")
    kept = np.isin(labels, np.unique(labels)[:20])
    masks = [kept & (stored["is_test"] == is_test) for is_test in (False, True)]
    return [(images[m], labels[m], None if groups is None or name in DIGITS else groups[m]) for m in masks]


def _batches(model: SRMClassifier, images: Any, labels: np.ndarray) -> Iterator[dict[str, Any]]:
    fitted, rng = fitted_of(model), np.random.default_rng(0)

    def said(given: Any, rows: np.ndarray) -> str:
        some = Images.of(_taken(given, rng.permutation(rows)[:size]))
        return unlikeness(fitted.preparation, fitted.preparation(some), fitted.novelty, some) or ""

    everything = np.arange(len(labels))
    for size in SIZES:
        for _ in range(20 if size < 30 else 5):
            yield {"batch": "mixed", "size": size, "warned": bool(said(images, everything))}
            own = np.flatnonzero(labels == rng.choice(np.unique(labels)))
            yield {"batch": "one class", "size": size, "warned": bool(said(images, own))}
    for slip, change in SLIPS.items():
        slipped: Any = [change(picture) for picture in images]
        if not fitted.preparation.framing:
            if slipped[0].shape != images[0].shape:  # Such pictures are refused
                continue
            slipped = np.array(slipped)
        with warnings.catch_warnings(action="ignore"):
            harm = model.score(images, labels) - model.score(slipped, labels)
        if harm < 0.05:  # A model that is nearly blind to a slip needs no warning
            continue
        for size in SLIP_SIZES:
            for _ in range(5 if size < 30 else 1):
                words = said(slipped, everything)
                yield {"batch": slip, "size": size, "warned": bool(words), "named": f"look {slip}" in words}


def _of_set(name: str, data: Path) -> Iterator[dict[str, Any]]:
    (images, labels, groups), (new, truth, _) = _parts(name, data)
    rng = np.random.default_rng(0)
    tested = rng.permutation(len(truth))[: 100 if name.endswith(".zip") else 400]
    for count in TRAINING:
        rows = rng.permutation(len(labels))[:count]
        known = tested[np.isin(truth[tested], labels[rows])]
        model = SRMClassifier()
        model.fit(_taken(images, rows), labels[rows], groups=None if groups is None else groups[rows])
        for row in _batches(model, _taken(new, known), truth[known]):
            yield {"data": Path(name).stem, "training": count} | row


def batch_table(kind: str, names: tuple[str, ...], data: Path) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for name in names:
        with cached_features(), warnings.catch_warnings(action="ignore"):
            rows += _of_set(name, data)
        print(name, flush=True)
    table = pd.DataFrame(rows).assign(sets=kind, batches=1).fillna({"named": False})
    keys = ["data", "sets", "training", "batch", "size"]
    return table.groupby(keys, sort=False)[["batches", "warned", "named"]].sum().astype(int).reset_index()


def _outcomes(folder: Path, turns: dict[Path, int], grid: tuple[int, int], **options: Any) -> Iterator[Any]:
    """For each sheet, how it lay and what became of it."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        read = read_dataset(folder, grid=grid, **options)._pages
    for path, turn in turns.items():
        if str(path) not in read:
            yield turn, "refused"
        elif read[str(path)].turns:
            yield turn, "turned_right" if (read[str(path)].turns + turn) % 4 == 0 else "turned_wrong"
        else:
            yield turn, "named" if any(f"{path}: " in str(w.message) for w in caught) else "silent"


_ON_ITS_SIDE = "image1043"  # The set holds this photograph turned to the right


def _of_sheets(archive: Path, inner: str, grid: tuple[int, int]) -> Counter[tuple[str, int, str]]:
    """Every fourth sheet is turned at a time, and the others stay upright. So each is turned once."""
    counts = Counter[tuple[str, int, str]]()
    with TemporaryDirectory() as scratch, zipfile.ZipFile(archive) as file:
        file.extractall(scratch)
        root, folder = Path(scratch, inner), Path(scratch, "turned")
        train = read_dataset(root / "train", grid=grid)
        model = SRMClassifier().fit(train.images, train.labels, groups=train.groups)
        tables = [*sorted(root.glob("test/*.csv")), *sorted(root.glob("train/*.csv"))]
        paths = [folder / f"{table.parent.name}-{table.stem}.bmp" for table in tables]
        folder.mkdir()
        pictures = []
        for table, path in zip(tables, paths, strict=True):
            path.with_suffix(".csv").write_bytes(table.read_bytes())
            (own,) = set(table.parent.glob(f"{table.stem}.*")) - {table}
            pictures.append(np.rot90(np.uint8(read_dataset(own).images[0]), table.stem == _ON_ITS_SIDE))
        for start in range(min(4, len(paths))):
            turns = {path: (2, 1, 2, 3, 2)[k % 5] if k % 4 == start else 0 for k, path in enumerate(paths)}
            for path, picture in zip(paths, pictures, strict=True):
                Image.fromarray(np.rot90(picture, turns[path])).save(path)
            new = {path: turns[path] for path in paths if path.name.startswith("test")}
            for judge, found in {
                "model": _outcomes(folder, new, grid, label="none", model=model),
                "labels": _outcomes(folder, turns, grid),
                "other sheets": _outcomes(folder, turns, grid, label="none"),
            }.items():
                counts.update((judge, turn, outcome) for turn, outcome in found)
    return counts


def sheet_table(kind: str, data: Path) -> pd.DataFrame:
    rows = []
    for name, grid in SHEETS.items():
        source = (data / f"sheets/{name}.zip", "") if kind == "design" else (data / "check/sheets.zip", name)
        with warnings.catch_warnings(action="ignore"):
            counts = _of_sheets(*source, grid)
        for judge in ("model", "labels", "other sheets"):
            for lying, turns in {"upright": [0], "upside down": [2], "on its side": [1, 3]}.items():
                outcomes = ("turned_right", "turned_wrong", "named", "refused", "silent")
                own = {each: sum(counts[judge, turn, each] for turn in turns) for each in outcomes}
                rows.append({"data": name, "sets": kind, "by": judge, "lying": lying} | own)
    return pd.DataFrame(rows)


def run(data: Path | None) -> None:
    if data is None or not has_shapes(data, "batches"):
        return
    design = batch_table("design", DESIGN + DESIGN_FIELDS, data)
    record("batches", pd.concat([design, batch_table("check", CHECK + CHECK_FILES + CHECK_FIELDS, data)]))
    record("batches_sheets", pd.concat([sheet_table(kind, data) for kind in ("design", "check")]))
