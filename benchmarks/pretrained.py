"""DINOv2 on small pictures: with our views, alone, and under logistic regression."""

import warnings
from pathlib import Path

import pandas as pd

from benchmarks._probe import Probe
from benchmarks._record import record
from benchmarks._shapes import has_shapes
from benchmarks.beyond_digits import summary, trials
from srm_nb import SRMClassifier


def run(data: Path | None) -> None:
    if data is None or not has_shapes(data, "pretrained"):
        return
    methods = {
        'features="dinov2"': lambda _: SRMClassifier(features="dinov2"),
        "its vectors alone": lambda _: SRMClassifier(features="dinov2", views="features"),
        "logistic regression on them": lambda _: Probe("dinov2"),
        "no network": lambda _: SRMClassifier(),
    }
    with warnings.catch_warnings(action="ignore"):
        rows = [
            row
            for name in ("cifar", "kuzushiji")
            for method, model in methods.items()
            for row in trials(name, data, method, model, 2)
        ]
    record("pretrained", summary(pd.DataFrame(rows)).drop(columns="cpu_seconds"))
