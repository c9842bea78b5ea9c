"""Structural risk minimization, after Guyon et al. (1992)."""

from ._certificate import certify
from ._classifier import SRMClassifier
from ._measured_capacity import measure_vc_dimension
from ._smoothing import smooth

__all__ = ["SRMClassifier", "certify", "measure_vc_dimension", "smooth"]
