"""The small CNN's test error on the draws of `beyond_digits`. No change of the classifier outdates it."""

from functools import partial
from pathlib import Path

from benchmarks._cnn import SmallCNN
from benchmarks._shapes import CONFIRMING, DESIGN, has_shapes, pool
from benchmarks.beyond_digits import Rows, measure, trials

DRAWS = 2


def _errors(name: str, data: Path) -> Rows:
    yield from trials(name, data, "CNN", partial(SmallCNN, 0.04 if name == "fashion" else 0.1), DRAWS)
    if name in ("arabic", "signs"):
        yield from trials(name, data, "CNN without distortions", partial(SmallCNN, 0.0), 1)
        if pool(name, data).images.ndim == 4:
            yield from trials(name, data, "CNN in grey", partial(SmallCNN, 0.1), 1, grey=True)


def run(data: Path | None) -> None:
    if data is not None and has_shapes(data, "cnn"):
        measure("cnn", _errors, DESIGN + CONFIRMING, data)
