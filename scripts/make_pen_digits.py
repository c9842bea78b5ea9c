"""Make srm_nb/data/pen_digits.npz from the pen's paths, as srm_nb/data/README.md describes."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from srm_nb.io._digits import draw_strokes


def pen_digits(
    paths: Path, writers: Sequence[int] = range(1, 13), pen: float = 1.0, stretch: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The images, labels and writers of the first ten of each digit by each of `writers`."""
    with np.load(paths) as file:
        source = dict(file)
    chosen = [
        np.flatnonzero((source["writers"] == writer) & (source["labels"] == digit))[:10]
        for writer in writers
        for digit in range(10)
    ]
    rows, points, images = np.concatenate(chosen), np.column_stack([source["x"], source["y"]]), []
    for row in rows:
        own, stroke = points[source["image"] == row], source["stroke"][source["image"] == row]
        images.append(draw_strokes([own[stroke == k] for k in np.unique(stroke)], pen, stretch))
    return np.array(images), source["labels"][rows], source["writers"][rows]


if __name__ == "__main__":
    images, labels, writers = pen_digits(Path(sys.argv[1]))
    target = Path(__file__).parent.parent / "srm_nb" / "data" / "pen_digits.npz"
    np.savez_compressed(target, bits=np.packbits(images, axis=-1), labels=labels, writers=writers)
