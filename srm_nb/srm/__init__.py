"""Structural risk minimization, after Guyon et al. (1992)."""

from typing import TYPE_CHECKING

from .. import _on_first_use

if TYPE_CHECKING:
    from ..pictures._smoothing import smooth as smooth
    from ..labelling._learning_curves import ridge_learning_curve as ridge_learning_curve
    from ..trust._measured_capacity import measure_vc_dimension as measure_vc_dimension
    from ._certify import certify as certify
    from ._classifier import SRMClassifier as SRMClassifier
    from ._classifier import spectrum as spectrum

_HOMES = {
    "SRMClassifier": ".srm._classifier",
    "certify": ".srm._certify",
    "measure_vc_dimension": ".trust._measured_capacity",
    "ridge_learning_curve": ".labelling._learning_curves",
    "smooth": ".pictures._smoothing",
    "spectrum": ".srm._classifier",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = _on_first_use(globals(), _HOMES)
