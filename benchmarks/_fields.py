"""The sets of textures, cells and photographs, from a folder that holds fields/."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from srm_nb import read_dataset

# The scattering views and their weights were chosen on the first four. The others only check them.
DESIGN, CHECK = ("steel", "blood", "dtd", "plankton"), ("seedlings", "flowers", "sounds")
Part = tuple[Any, np.ndarray]


@lru_cache(1)
def parts(name: str, data: Path) -> tuple[Part, Part]:
    """The pictures and labels of train/ and of test/ in fields/NAME.zip."""
    train, test = (read_dataset(data / "fields" / f"{name}.zip", split=part) for part in ("train", "test"))
    assert train.labels is not None and test.labels is not None
    return (train.images, train.labels), (test.images, test.labels)


def has_fields(data: Path) -> bool:
    if not (found := (data / "fields").is_dir()):
        print("This needs fields/, so nothing was measured")
    return found
