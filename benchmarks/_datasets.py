"""The digit sets of the benchmarks, from a folder that holds mnist/, usps/ and semeion/."""

from pathlib import Path

import numpy as np

from srm_nb import load_digits, read_dataset

FILES = {
    "semeion": "semeion/semeion.data",
    "usps": "usps/zip.train.gz",
    "mnist": "mnist/train-images-idx3-ubyte.gz",
    "usps-test": "usps/zip.test.gz",
    "mnist-test": "mnist/t10k-images-idx3-ubyte.gz",
}


def available(data: Path | None) -> list[str]:
    """The names of the training sets that `load` finds. Says which it does not."""
    names = ("semeion", "usps", "mnist")
    found = [name for name in names if data is not None and (data / FILES[name]).exists()]
    if missing := [FILES[name] for name in names if name not in found]:
        print(f"Left out, since --data does not hold them: {', '.join(missing)}")
    return ["bundled", *found]


def load(name: str, data: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """Float images of shape (count, height, width) on the set's own scale, and their digits."""
    if name == "bundled":
        return load_digits()
    if data is None:
        raise FileNotFoundError(f"{name} needs --data, a folder that holds {FILES[name]}")
    found = read_dataset(data / FILES[name], label="first" if name.startswith("usps") else None)
    assert found.labels is not None
    return np.asarray(found.images, float), found.labels
