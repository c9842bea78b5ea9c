"""`accept` beside MAPIE, and `suspects_` beside cleanlab, on the same held-out probabilities."""

import warnings

import numpy as np
from cleanlab.filter import find_label_issues
from mapie.risk_control import BinaryClassificationController

from benchmarks._shapes import Pool
from srm_nb import SRMClassifier
from srm_nb.srm._classifier import fitted_of
from srm_nb.trust._probabilities import probabilities

TARGET, CONFIDENCE, SPOILT = 0.02, 0.9, 0.05


def _mapie_threshold(confidence: np.ndarray, right: np.ndarray, thresholds: np.ndarray, method: str) -> float:
    """Accepting is a binary decision whose precision is one minus the error among the accepted."""
    controller = BinaryClassificationController(
        lambda c: np.column_stack([1 - c, c]),
        "precision",
        1 - TARGET,
        CONFIDENCE,
        list_predict_params=thresholds,
        fwer_method=method,
    )
    valid = controller.calibrate(confidence, right.astype(int)).valid_predict_params
    return float(np.min(valid, initial=np.inf))


def accepting(pool: Pool, rng: np.random.Generator) -> list[dict[str, object]]:
    train, test = pool.per_class(np.unique(pool.labels), 60, rng), pool.test_rows(count=2000)
    with warnings.catch_warnings(action="ignore"):
        model = SRMClassifier().fit(pool.images[train], pool.labels[train])
        held_out, chances = fitted_of(model).held_out, model.predict_proba(pool.images[test])
        masks = {"accept": model.accept(pool.images[test], TARGET, confidence=CONFIDENCE)}
        # A fixed sequence stops at its first failure, so it starts where half the images are accepted.
        settings = {
            "MAPIE, default": (np.linspace(0, 0.99, 100), "bonferroni_holm"),
            "MAPIE, fixed sequence": (
                np.quantile(held_out.confidence, np.linspace(0, 0.5, 51)),
                "fixed_sequence",
            ),
        }
        for name, setting in settings.items():
            masks[name] = chances.max(axis=1) >= _mapie_threshold(
                held_out.confidence, ~held_out.wrong, *setting
            )
    wrong = model.classes_[chances.argmax(axis=1)] != pool.labels[test]
    return [
        {
            "method": name,
            "target_met": wrong[mask].sum() <= TARGET * mask.sum(),
            "accepted": mask.mean(),
            "out_of_reach": not mask.any(),
        }
        for name, mask in masks.items()
    ]


def _outcome(
    model: SRMClassifier, images: np.ndarray, labels: np.ndarray, target: float
) -> dict[str, object]:
    mask, wrong = model.accept(images, target, confidence=CONFIDENCE), model.predict(images) != labels
    met = wrong[mask].sum() <= target * mask.sum()
    return {"method": "accept", "target_met": met, "accepted": mask.mean(), "out_of_reach": not mask.any()}


def cats_and_dogs(pool: Pool, rng: np.random.Generator) -> dict[str, object]:
    train, test = pool.per_class(classes := np.array(["cat", "dog"]), 30, rng), pool.test_rows(classes)
    with warnings.catch_warnings(action="ignore"):
        model = SRMClassifier().fit(pool.images[train], pool.labels[train])
        return _outcome(model, pool.images[test], pool.labels[test], 0.35)


def under_flat_noise(pool: Pool, rng: np.random.Generator) -> dict[str, object]:
    """No set of pictures has an error under the target, so accepting any is a miss."""
    train, test = pool.per_class(np.unique(pool.labels), 60, rng), pool.test_rows(count=100)
    labels = (pool.labels[train] + (rng.random(600) < 0.103) * rng.integers(1, 10, 600)) % 10
    with warnings.catch_warnings(action="ignore"):
        mask = (
            SRMClassifier()
            .fit(pool.images[train], labels)
            .accept(pool.images[test], 0.1, confidence=CONFIDENCE)
        )
    return {
        "method": "accept",
        "target_met": not mask.any(),
        "accepted": mask.mean(),
        "out_of_reach": not mask.any(),
    }


def suspecting(pool: Pool, rng: np.random.Generator) -> list[dict[str, object]]:
    train = pool.per_class(np.unique(pool.labels), 30, rng)
    spoilt = rng.choice(len(train), round(SPOILT * len(train)), replace=False)
    labels = np.unique(pool.labels[train], return_inverse=True)[1]
    labels[spoilt] = (labels[spoilt] + rng.integers(1, 10, len(spoilt))) % 10
    with warnings.catch_warnings(action="ignore"):
        model = SRMClassifier().fit(pool.images[train], labels)
    chances = probabilities(model.loo_decision_function_, fitted_of(model).sharpness)
    lists = {
        "suspects_": model.suspects_["row"].to_numpy(),
        "cleanlab": find_label_issues(labels, chances, return_indices_ranked_by="self_confidence", n_jobs=1),
    }
    return [
        {
            "method": name,
            "listed": len(rows),
            "precision": np.isin(rows, spoilt).sum() / max(1, len(rows)),
            "recall": np.isin(spoilt, rows).mean(),
            "found_among_first": np.isin(spoilt, rows[: len(spoilt)]).mean(),
        }
        for name, rows in lists.items()
    ]
