"""The first paper's claims on digits drawn otherwise, and its bound's factor on other sets."""

from pathlib import Path
from runpy import run_path

import pandas as pd
from tqdm import tqdm

from benchmarks._datasets import available, load
from benchmarks._record import record
from benchmarks._shapes import has_shapes, pool
from srm_nb import load_digits, load_pen_digits
from srm_nb.experiments._figure_1 import FACTORS, by_factor, figure_1_paths, two_class_paths
from srm_nb.experiments._guyon import claims
from srm_nb.experiments._table_1 import table_1_paths

pen_digits = run_path(str(Path(__file__).parents[1] / "scripts" / "make_pen_digits.py"))["pen_digits"]
SPLITS = 10


def renderings(paths: Path) -> pd.DataFrame:
    sets = {
        "as bundled": pen_digits(paths)[:2],
        "pen 1.6": pen_digits(paths, pen=1.6)[:2],
        "pen 2.5": pen_digits(paths, pen=2.5)[:2],
        "unstretched": pen_digits(paths, stretch=False)[:2],
        "writers 13-24": pen_digits(paths, range(13, 25))[:2],
        "writers 19-30": pen_digits(paths, range(19, 31))[:2],
        "thick": load_digits(),
    }
    tables = []
    for name, (bits, labels) in tqdm(sets.items(), "renderings"):
        images = bits.astype(float)
        judged = claims(figure_1_paths(images, labels, SPLITS), table_1_paths(images, labels, SPLITS), 256)
        tables.append(judged.assign(digits=name, ink=images.mean()))
    return pd.concat(tables)[["digits", "ink", "claim", "paper", "measured", "holds"]]


def bound_factor(data: Path | None) -> pd.DataFrame:
    sets = {"pen": load_pen_digits()[:2]} | {name: load(name, data) for name in available(data)}
    if data is not None and has_shapes(data, "bound_factor"):
        sets |= {
            name: (pool(name, data).images, pool(name, data).labels) for name in ("kuzushiji", "fashion")
        }
    tables = []
    for name, (images, labels) in tqdm(sets.items(), "sets"):
        for size in (size for size in (150, 600, 2400) if 2 * size <= len(labels)):
            some = images[:8000].astype(float), labels[:8000]
            paths = pd.concat(two_class_paths(*some, seed, size) for seed in range(5))
            tables.append(by_factor(paths, FACTORS).assign(data=name, examples=size))
    return pd.concat(tables)[["data", "examples", "structure", "factor", "capacity", "ratio", "valid"]]


def run(data: Path | None) -> None:
    record("bound_factor", bound_factor(data))
    if data is not None and (paths := data / "pendigits" / "pendigits.npz").exists():
        record("renderings", renderings(paths))
    else:
        print("renderings: needs pendigits/pendigits.npz, so nothing was measured")
