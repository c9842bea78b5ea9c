"""SRMClassifier() and SVC() on all of MNIST, each in a process of its own."""

import time
import warnings
from pathlib import Path

import pandas as pd
from sklearn.svm import SVC

from benchmarks._datasets import available, load
from benchmarks._jobs import in_new_process, peak_gib
from benchmarks._record import record
from srm_nb import SRMClassifier


def _measure(name: str, data: Path | None) -> dict[str, object]:
    (train, train_labels), (test, test_labels) = load("mnist", data), load("mnist-test", data)
    if name == "SVC()":
        model, train, test = SVC(), train.reshape(len(train), -1), test.reshape(len(test), -1)
    else:
        model = SRMClassifier()
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        model.fit(train, train_labels)
    fitted = time.perf_counter()
    error = 1 - model.score(test, test_labels)
    return {
        "classifier": name,
        "test_error_percent": 100 * error,
        "estimated_percent": 100 * getattr(model, "error_estimate_", float("nan")),
        "fit_seconds": fitted - start,
        "predict_seconds": time.perf_counter() - fitted,
        "peak_gib": peak_gib(),
    }


def run(data: Path | None) -> None:
    if "mnist" in available(data):
        record(
            "mnist",
            pd.DataFrame([in_new_process(_measure, name, data) for name in ["SRMClassifier()", "SVC()"]]),
        )
