"""The two certificates on 600 random images, against the error of their classifiers on other images."""

from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import trange

from benchmarks._datasets import available, load
from benchmarks._record import record
from srm_nb.srm import certify


def run(data: Path | None) -> None:
    rows = []
    for name in available(data):
        images, labels = load(name, data)
        for seed in trange(50 if name == "bundled" else 20, desc=name, delay=2, leave=False):
            train, test = np.split(np.random.default_rng(seed).permutation(len(labels))[:2000], [600])
            for method in ["pac_bayes", "hold_out"]:
                certificate = certify(images[train], labels[train], method=method)
                classifier = certificate.classifier
                if method == "pac_bayes":  # its mean error over its own draws
                    right = classifier.predict_proba(images[test])[np.arange(len(test)), labels[test]]
                else:
                    right = classifier.predict(images[test]) == labels[test]
                rows.append((name, method, certificate.bound, 1 - right.mean()))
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
