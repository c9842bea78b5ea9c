"""Write small models of explicit settings, and their answers, which every later release must give again.

Run this once, with the release to be kept on the path. A file that is there is never written again.
"""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd
from make_model_fixture import FIXTURES

from srm_nb import SRMClassifier, load_digits, save_model

DIGITS, LABELS = (part[:600] for part in load_digits())
KNOWN, NEW = np.s_[::25], np.s_[7::50]


def coloured(digits: np.ndarray) -> list[np.ndarray]:
    """On paper of mixed sizes, in three inks."""
    return [
        240 - np.pad(digit, 4 + k % 3)[..., None] * np.roll([200, 150, 90], k // 2)
        for k, digit in enumerate(digits)
    ]


def ink_in_rows(pictures: np.ndarray) -> np.ndarray:
    return np.asarray(np.sum(pictures, axis=2))


def tiled(digits: np.ndarray) -> np.ndarray:
    """Large enough for the texture kernels."""
    return np.tile(digits, (1, 3, 3))


def as_table(digits: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(ink_in_rows(digits)).add_prefix("row ")


def saved_twice(digits: np.ndarray) -> np.ndarray:
    """Every other digit is a near copy of the one before it."""
    noise = np.random.default_rng(0).normal(0, 0.01, digits.shape)
    return np.asarray(np.repeat(digits[::2], 2, axis=0) + noise)


# For each case: the parameters, the further arguments of `fit`, and what is done to the digits
CASES: dict[str, tuple[dict[str, Any], dict[str, Any], Any]] = {
    "blend": (
        {"views": "pixels * (1 + marks)", "order": 2},
        {"sample_weight": 1 + np.arange(24) % 3},
        np.asarray,
    ),
    "colour": ({"views": "blind * (1 + colour)", "image_shape": (12, 12)}, {}, coloured),
    "groups": ({"local": False, "beta": 1}, {"groups": np.maximum(np.arange(24) % 8, 4)}, np.asarray),
    "pool": ({"views": "pixels"}, {"unlabelled": DIGITS[1::5]}, np.asarray),
    "features": ({"views": "features + pixels", "features": ink_in_rows}, {}, np.asarray),
    "landmarks": ({"views": "upright", "n_landmarks": 12}, {}, np.asarray),
    "default": ({}, {}, np.asarray),
    "large": ({}, {}, tiled),
    "symmetry": ({"views": "upright", "symmetry": "flips"}, {}, np.asarray),
    "table": ({"structure": "pca", "class_weight": "balanced"}, {}, as_table),
    "copies": ({"views": "pixels"}, {}, saved_twice),
    "network": ({"views": "features", "features": "dinov2"}, {}, np.asarray),
}


def fitted(name: str) -> SRMClassifier:
    parameters, arguments, change = CASES[name]
    with warnings.catch_warnings(action="ignore"):
        return SRMClassifier(**parameters).fit(change(DIGITS[KNOWN]), LABELS[KNOWN], **arguments)


def answers(name: str, model: SRMClassifier) -> np.ndarray:
    """Three columns of outputs, three of probabilities, and the familiarity."""
    new = CASES[name][2](DIGITS[NEW])
    return np.column_stack([model.decision_function(new), model.predict_proba(new), model.familiarity(new)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="its commit, which names the folder")
    (folder := FIXTURES / parser.parse_args().release).mkdir(exist_ok=True)
    for case in CASES:
        if not (path := folder / f"{case}.npz").exists():
            save_model(model := fitted(case), path)
            np.savetxt(path.with_suffix(".txt"), answers(case, model), "%.10f")
