"""Time and memory of `read_dataset`, beside the barest code that reads the same file."""

import gzip
import struct
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks._datasets import available, load
from benchmarks._record import best_seconds, record
from srm_nb import read_dataset

# The file that was written, and the name and code of its bare reader
Written = tuple[Path, str, Callable[[], object]]


def write_idx(folder: Path, images: np.ndarray, labels: np.ndarray) -> Written:
    path = folder / "images-idx3.gz"
    for file, array in ((path, images), (folder / "labels-idx1.gz", labels)):
        header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
        file.write_bytes(gzip.compress(header + array.tobytes(), compresslevel=1))
    return path, "gzip.decompress", lambda: gzip.decompress(path.read_bytes())


def write_csv(folder: Path, images: np.ndarray, labels: np.ndarray) -> Written:
    path = folder / "images.csv"
    header = ",".join(["label", *(f"pixel{k}" for k in range(images[0].size))])
    np.savetxt(path, np.c_[labels, images.reshape(len(images), -1)], "%d", ",", header=header, comments="")
    return path, "pandas.read_csv", lambda: pd.read_csv(path)


def write_libsvm(folder: Path, images: np.ndarray, labels: np.ndarray) -> Written:
    path = folder / "images.svm"
    dump_svmlight_file(
        images.reshape(len(images), -1).astype(int), labels.astype(int), str(path), zero_based=False
    )
    return path, "load_svmlight_file", lambda: load_svmlight_file(path)[0].toarray()


def write_pictures(folder: Path, images: np.ndarray, labels: np.ndarray) -> Written:
    for k, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / str(label)).mkdir(exist_ok=True)
        Image.fromarray(image).save(folder / str(label) / f"{k}.png")
    return folder, "PIL.Image.open", lambda: np.array([Image.open(path) for path in folder.glob("*/*")])


def peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run(data: Path | None) -> None:
    if "mnist" not in available(data):
        print("reading: needs MNIST, so nothing was measured")
        return
    images, labels = (part.astype(np.uint8) for part in load("mnist", data))
    formats = {
        "IDX, gzipped": (write_idx, (6_000, 60_000, 600_000)),
        "CSV": (write_csv, (6_000, 60_000)),
        "LIBSVM": (write_libsvm, (600, 6_000)),
        "PNG folder": (write_pictures, (600, 6_000)),
    }
    rows = []
    for name, (write, counts) in formats.items():
        for count in counts:
            with TemporaryDirectory() as folder:
                chosen = np.arange(count) % len(images)
                path, peer, bare = write(Path(folder), images[chosen], labels[chosen])
                ours = partial(read_dataset, path, image_shape=(28, 28), first_index=1)
                # In turn, since whichever runs first pays for memory that the system has yet to supply
                turns = [(best_seconds(ours, 1), best_seconds(bare, 1)) for _ in range(5)]
                seconds, peer_seconds = np.min(turns, axis=0)
                rows.append(
                    (name, count, seconds, peak_megabytes(ours), peer, peer_seconds, seconds / peer_seconds)
                )
    columns = ["format", "images", "seconds", "peak_mb", "peer", "peer_seconds", "ratio"]
    record("reading", pd.DataFrame(rows, columns=columns))
