"""How well the prequential bound chooses, and how close it is, on random sets of 600 images."""

import warnings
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
from srm_nb.pictures._images import Images
from srm_nb.pictures._pictures import Pictures
from srm_nb.srm._candidates import checked
from srm_nb.srm._classifier import fitted_of
from srm_nb.srm._proving import prove, random_order
from srm_nb.trust._certificate import Step

SEARCHES: dict[str, dict[str, object]] = {
    "linear": {"order": 1, "beta": 0, "local": False},
    "default kernel": {"views": "upright + centred"},
    "default search": {},
}
DECAYS = [Setting("weight_decay", ridge / 600) for ridge in np.geomspace(0.01, 100, 13)]


def lowest_error(model: SRMClassifier, X: np.ndarray, y: np.ndarray) -> float:
    """That of any decay of the model's kernel, trained on the first 600 images and tested on the rest."""
    fitted = fitted_of(model)
    examples = Examples.in_order(fitted.preparation(X), y, len(fitted.classes))
    found = decompose(fitted.machine.features.kernel, examples.first(600), 600)
    tested = Examples.in_order(fitted.preparation(X[600:]), y[600:], len(fitted.classes))
    step = Step.of(found, DECAYS, fitted.classes)
    return float((np.concatenate(tested.map(step.answers)) != y[600:, None]).mean(axis=0).min())


def one_draw(X: np.ndarray, y: np.ndarray, parameters: dict[str, object]) -> dict[str, float]:
    """The test images serve as the unlabelled ones too, since nothing is learnt from those."""
    usual = SRMClassifier().set_params(**parameters).fit(X[:600], y[:600])
    model = SRMClassifier(criterion="prequential").set_params(**parameters)
    model.fit(X[:600], y[:600], unlabelled=X[600:])
    return {
        "bound": model.risk_bound_,
        "final_bound": getattr(model, "final_risk_bound_", np.nan),
        "chosen": 1 - model.score(X[600:], y[600:]),
        "leave_one_out": 1 - usual.score(X[600:], y[600:]),
        "best": lowest_error(usual, X, y),
    }


def on_images(data: Path) -> pd.DataFrame:
    rows = []
    for name in "pen", "mnist", "chinese", "sudoku":
        images, labels = load_pen_digits()[:2] if name == "pen" else (pool(name, data).images, pool(name, data).labels)
        labels = np.unique(labels, return_inverse=True)[1]
        for seed in trange(20, desc=name, delay=2, leave=False):
            drawn = np.random.default_rng(seed).permutation(len(labels))[:1600]
            for search, parameters in SEARCHES.items():
                rows.append({"search": search, "data": name, **one_draw(images[drawn], labels[drawn], parameters)})
    draws = pd.DataFrame(rows).eval("violations = chosen > final_bound")
    each = draws.groupby(["search", "data"], sort=False)
    table = each.mean().assign(violations=each["violations"].sum(), draws=each.size())
    return table.loc[list(SEARCHES)].reset_index()


def true_error(step: Step, column: int, width: int, shift: float) -> float:
    """That of a linear step, on two equally likely normal classes at -shift and +shift along the first axis."""
    weights, intercept = step.spectrum.weights(step.kept[column])
    outputs = step.features(Pictures.of(np.eye(width + 1, width))) @ weights[:, 1] + intercept[1]
    bias, w = outputs[-1], outputs[:-1] - outputs[-1]
    length = max(float(np.linalg.norm(w)), 1e-100)
    return float(norm.cdf((-shift * w[0] + np.array([-bias, bias])) / length).mean())


def with_known_risk(count: int = 300, width: int = 30, shift: float = 1.0) -> pd.DataFrame:
    """200 searches of all structures, on rows that are sorted by class."""
    given, rows = checked({"structure": list(STRUCTURES), "order": 1}), []
    for seed in trange(200, desc="known risk", delay=2, leave=False):
        rng = np.random.default_rng(seed)
        y = np.sort(rng.integers(2, size=count))
        X = rng.normal(size=(count, width)) + np.outer(2 * y - 1, shift * np.eye(width)[0])
        proof = prove(given, random_order(given, Images.of(X), y, None).examples(Pictures.of(X), y), 0.95)
        (steps,) = proof.trials.steps.values()
        errors = [true_error(step, proof.best, width, shift) for step in steps]
        rows.append((proof.bounds(0.95)[proof.best], np.average(errors, weights=np.diff(proof.trials.sizes))))
    bounds, risks = np.transpose(rows)
    summary = {"bound": bounds.mean(), "risk": risks.mean(), "violations": np.sum(risks > bounds)}
    return pd.DataFrame([{"draws": len(rows), **summary}])


def run(data: Path | None) -> None:
    record("prequential_risk", with_known_risk())
    if data and has_shapes(data, "prequential"):
        with warnings.catch_warnings(action="ignore"):
            record("prequential", on_images(data))
