"""Structural risk minimization, after Guyon et al. (1992)."""

from ._classifier import SRMClassifier
from ._smoothing import smooth

__all__ = ["SRMClassifier", "smooth"]
