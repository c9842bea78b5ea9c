"""The example report of the site, from the bundled digits with three labels changed."""

from pathlib import Path

import matplotlib

from srm_nb import SRMClassifier, load_digits
from srm_nb.app._report import report


def write_report(path: Path) -> None:
    matplotlib.use("agg")
    images, labels = (part[::7].copy() for part in load_digits())
    labels[[10, 100, 200]] = 6, 8, 1
    sources = [f"digits/{label}/{row}.png" for row, label in enumerate(labels)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(report(SRMClassifier().fit(images, labels), images, sources, "digits"), "utf-8")
