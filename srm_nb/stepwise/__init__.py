"""Stepwise generalization (Risau-Gusman and Gordon, 1999): the replica theory, and Gibbs learning to test it."""

from ._gibbs import sample_version_space, simulate_learning_curve
from ._max_margin import bayes_point_curve, max_margin_curve
from ._model import BlockModel, ToyModel
from ._regimes import regimes
from ._replica import learning_curve

__all__ = [
    "BlockModel",
    "ToyModel",
    "bayes_point_curve",
    "learning_curve",
    "max_margin_curve",
    "regimes",
    "sample_version_space",
    "simulate_learning_curve",
]
