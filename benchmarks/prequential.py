"""How well the prequential bound chooses, and how close it is, on random sets of 600 images."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from tqdm import trange

from benchmarks._record import record
from benchmarks._shapes import has_shapes, pool
from srm_nb import SRMClassifier, load_pen_digits
from srm_nb.capacity._examples import Examples
from srm_nb.capacity._solvers import decompose
from srm_nb.capacity._structures import STRUCTURES, Setting
from srm_nb.kernels._kernel import Machine
from srm_nb.pictures._images import Images
from srm_nb.pictures._pictures import Pictures
from srm_nb.srm._candidates import checked
from srm_nb.srm._classifier import fitted_of
from srm_nb.srm._proving import chosen_by, final_bound, prove, random_order
from srm_nb.trust._certificate import Step

SEARCHES: dict[str, dict[str, object]] = {
    "linear": {"order": 1, "beta": 0, "local": False},
    "default kernel": {"views": "upright + centred"},
    "default search": {},
}
DECAYS = [Setting("weight_decay", ridge / 600) for ridge in np.geomspace(0.01, 100, 13)]


def one_draw(X: np.ndarray, y: np.ndarray, parameters: dict[str, object]) -> dict[str, float]:
    """The first 600 images train, and the rest test."""
    model = SRMClassifier(criterion="prequential").set_params(**parameters).fit(X[:600], y[:600])
    usual = fitted_of(SRMClassifier().set_params(**parameters).fit(X[:600], y[:600]))
    examples = Examples.in_order(usual.preparation(X[:600]), y[:600], len(usual.classes))
    own = Setting("weight_decay", usual.search.best_params["gamma"])
    step = Step.of(decompose(usual.machine.features.kernel, examples, 600), [own, *DECAYS], usual.classes)
    errors = np.mean(step.answers(usual.preparation(X[600:])) != y[600:, None], axis=0)
    chosen = 1 - model.score(X[600:], y[600:])
    return {
        "bound": model.risk_bound_,
        "chosen": chosen,
        "leave_one_out": errors[0],
        "best": errors[1:].min(),
    }


def on_images(data: Path) -> pd.DataFrame:
    rows = []
    for name in "pen", "mnist", "chinese", "sudoku":
        images, labels = (
            load_pen_digits()[:2] if name == "pen" else (pool(name, data).images, pool(name, data).labels)
        )
        labels = np.unique(labels, return_inverse=True)[1]
        for seed in trange(20, desc=name, delay=2, leave=False):
            drawn = np.random.default_rng(seed).permutation(len(labels))[:1600]
            for search, parameters in SEARCHES.items():
                rows.append(
                    {"search": search, "data": name, **one_draw(images[drawn], labels[drawn], parameters)}
                )
    each = pd.DataFrame(rows).groupby(["search", "data"], sort=False)
    return each.mean().assign(draws=each.size()).loc[list(SEARCHES)].reset_index()


WIDTH = 30
PROBES = Pictures.of(np.eye(WIDTH + 1, WIDTH))  # The unit vectors, and the origin


def two_normals(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Classes at -1 and +1 along the first axis."""
    return np.asarray(rng.normal(size=(len(labels), WIDTH)) + np.outer(2 * labels - 1, np.eye(WIDTH)[0]))


def true_error(machine: Machine) -> float:
    """That of a linear classifier, on equally many of both classes."""
    outputs = machine(PROBES)[:, 1]
    bias, w = outputs[-1], outputs[:-1] - outputs[-1]
    return float(norm.cdf((np.array([-bias, bias]) - w[0]) / max(float(np.linalg.norm(w)), 1e-100)).mean())


def with_known_risk() -> pd.DataFrame:
    """200 searches of all structures, on 300 rows that are sorted by class, with 600 unlabelled ones."""
    given, rows = checked({"structure": list(STRUCTURES), "order": 1}), []
    for seed in trange(200, desc="known risk", delay=2, leave=False):
        rng = np.random.default_rng(seed)
        y = np.sort(rng.integers(2, size=300))
        X, unlabelled = two_normals(y, rng), Pictures.of(two_normals(rng.integers(2, size=600), rng))
        examples = random_order(given, Images.of(X), y, None).examples(Pictures.of(X), y)
        proof = prove(given, examples, 0.95)
        (steps,) = proof.trials.steps.values()
        machines = [Machine(step.features, *step.spectrum.weights(step.kept[proof.best])) for step in steps]
        risk = np.average([true_error(each) for each in machines], weights=np.diff(proof.trials.sizes))
        rows.append(("risk_bound_", proof.bounds(0.95)[proof.best], risk))
        final = chosen_by(proof, replace(examples, groups=None), 0.95).learnt.machine
        rows.append(("final_risk_bound_", final_bound(proof, final, unlabelled, 0.95), true_error(final)))
    draws = pd.DataFrame(rows, columns=["attribute", "bound", "true_error"]).eval(
        "wrong = true_error > bound"
    )
    each = draws.groupby("attribute", sort=False)
    means = each[["bound", "true_error"]].mean()
    return means.assign(draws=each.size(), violations=each["wrong"].sum()).reset_index()


def run(data: Path | None) -> None:
    record("prequential_risk", with_known_risk())
    if data and has_shapes(data, "prequential"):
        with warnings.catch_warnings(action="ignore"):
            record("prequential", on_images(data))
