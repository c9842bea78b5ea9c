"""What code a table was measured with: its commit, and what it answers to a few quick probes."""

import json
import subprocess
import warnings
from functools import cache
from pathlib import Path

import numpy as np

import srm_nb
from srm_nb import SRMClassifier, load_digits
from srm_nb.kernels._views import NAMED, OF_FEATURES

RESULTS = Path(__file__).parent.parent / "srm_nb" / "data" / "tables"
_OF_LABELLING = ("labelling", "forecast", "suggest", "audits", "pile")  # By the first word of a table's name
_WITHOUT_THE_DEFAULT = (
    "search_speed",
    "scaling",
    "cnn",
    "criteria",
    "gibbs",
    "reading",
    "renderings",
    "bound_factor",
    "explanations_marks",
    "inspection",
    "inspection_alarms",
    "inspection_speed",
)  # No new default changes these


_OF_GREY_IMAGES = (
    "accuracy",
    "calibration",
    "certificate",
    "default_fit",
    "first_call",
    "groups",
    "kernels",
    "many_classes",
    "mnist",
    "one_picture",
    "prequential",
)


def commit() -> str:
    """That of the package, with a + if it has been edited since."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(
            ["git", *arguments], cwd=Path(srm_nb.__file__).parent, text=True
        ).strip()

    edited = git("status", "--porcelain", ".", ":(exclude)data/tables")
    return git("rev-parse", "--short=7", "HEAD") + ("+" if edited else "")


@cache
def _answers(folder: str) -> list[float]:
    images, labels = (part[::5] for part in load_digits())
    on_paper = np.pad(images, ((0, 0), (4, 4), (4, 4)))[..., None] * [1, 0.8, 0.5]
    with warnings.catch_warnings(action="ignore"):
        if folder == "labelling":
            taught = SRMClassifier().fit(images[::8], labels[::8], unlabelled=images)
            ahead = SRMClassifier(views="pixels").fit(images[::4], labels[::4]).forecast(400)
            chances = taught.predict_proba(load_digits()[0][1::5])
            return [float(chances.max(axis=1).mean()), *ahead.iloc[0, 1:]]
        answers = []
        for X, views in (images, "auto"), (on_paper, "auto"), (on_paper, "whole + blind * colour"):
            model = SRMClassifier(views=views).fit(X[::4], labels[::4])
            answers += [
                model.path_["loo_mse"].mean(),
                model.error_interval_[1],
                model.familiarity(X[1::4]).mean(),
            ]
        return [float(answer) for answer in answers]


@cache
def _on_large_pictures() -> list[float]:
    images, labels = (part[::25] for part in load_digits())
    with warnings.catch_warnings(action="ignore"):
        model = SRMClassifier().fit(np.tile(images, (1, 3, 3)), labels)
    return [float(model.path_["loo_mse"].mean()), model.error_interval_[1]]


@cache
def _of_every_view() -> list[float]:
    """The default search drops most views on so few digits, and would not notice a change in those."""
    images, labels = (part[::100] for part in load_digits())
    pictures = np.pad(images, ((0, 0), (9, 9), (9, 9)))[..., None] * [1, 0.8, 0.5]
    views = " + ".join(name for name, view in NAMED.items() if view not in OF_FEATURES and name != "size")
    with warnings.catch_warnings(action="ignore"):
        return [float(SRMClassifier(views=views).fit(pictures, labels).path_["loo_mse"].mean())]


def probes(table: str) -> list[float]:
    """They change when the default classifier does, and then the table must be measured again."""
    if table in _WITHOUT_THE_DEFAULT:
        return []
    if table.startswith(_OF_GREY_IMAGES):
        return _of_every_view() + _answers("srm")[:3]
    if table.startswith("fields"):
        return _of_every_view() + _on_large_pictures()
    of_labelling = _answers("labelling") if table.startswith(_OF_LABELLING) else []
    return _of_every_view() + _answers("srm") + of_labelling


def stale_tables() -> dict[str, str]:
    """Each stored table whose probes today's code answers otherwise, and the commit that measured it."""
    found = {}
    tables = {path.stem for path in RESULTS.glob("*.csv") if "partial" not in path.name}
    for table in sorted(tables - {"verdicts"}):  # The notebooks on the papers' claims check that one
        stamp = json.loads((RESULTS / f"{table}.json").read_text())
        then = stamp["probes"][: len(now := probes(table))]
        if len(now) != len(then) or not np.allclose(now, then, rtol=3e-4):  # Stamps keep six decimals
            found[table] = stamp["commit"]
    return found
