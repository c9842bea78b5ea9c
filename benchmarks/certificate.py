"""The two certificates on 600 random images, against the error of their classifiers on other images."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from benchmarks._datasets import available, load
from benchmarks._record import record
from srm_nb.srm import certify


def one_draw(images: np.ndarray, labels: np.ndarray) -> list[tuple[str, float, float]]:
    """Each method's bound from the first 600 images, and its error on the rest."""
    new, truth, rows = images[600:], labels[600:], []
    for method in ["pac_bayes", "hold_out"]:
        certificate = certify(images[:600], labels[:600], method=method)
        if method == "pac_bayes":  # its mean error over its own draws
            right = certificate.classifier.predict_proba(new)[np.arange(len(new)), truth]
        else:
            right = certificate.classifier.predict(new) == truth
        rows.append((method, certificate.bound, 1 - right.mean()))
    return rows


def run(data: Path | None) -> None:
    rows = []
    for name in tqdm(available(data), "sets"):
        images, labels = load(name, data)
        drawn = [np.random.default_rng(seed).permutation(len(labels))[:2000] for seed in range(20)]
        results = Parallel(-1)(delayed(one_draw)(images[some], labels[some]) for some in drawn)
        rows += [(name, *row) for result in results for row in result]
    draws = pd.DataFrame(rows, columns=["data", "method", "bound", "test_error"])
    draws["violated"] = draws["test_error"] > draws["bound"]
    table = draws.groupby(["data", "method"], sort=False).agg(
        draws=("bound", "size"),
        bound=("bound", "mean"),
        worst_bound=("bound", "max"),
        test_error=("test_error", "mean"),
        violations=("violated", "sum"),
    )
    record("certificate", table.reset_index())
