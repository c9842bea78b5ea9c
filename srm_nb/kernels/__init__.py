"""Kernels as values: the named views, their sums and products, and what is needed to write one's own."""

from ..pictures._local_units import Enlarge, LocalUnits
from ..pictures._smoothing import Smooth
from ..pictures._stages import Stage
from ..pictures._upright import Upright
from ._symmetry import angles, covariance, covariance_rotations, details
from ._symmetry import grain, hues, scattering, scattering_flips, scattering_rotations
from ._kernel import Inputs, Kernel, View
from ._kernel import polynomial
from ._views import close, early, evened, late, middle, palette, size, wide
from ._views import blind, centred, colour, features, marks, pixels, placement, units, upright, whole

__all__ = [
    "Enlarge",
    "Inputs",
    "Kernel",
    "LocalUnits",
    "Smooth",
    "Stage",
    "Upright",
    "View",
    "angles",
    "blind",
    "centred",
    "close",
    "colour",
    "covariance",
    "covariance_rotations",
    "details",
    "early",
    "evened",
    "features",
    "grain",
    "hues",
    "late",
    "marks",
    "middle",
    "palette",
    "pixels",
    "placement",
    "polynomial",
    "scattering",
    "scattering_flips",
    "scattering_rotations",
    "size",
    "units",
    "upright",
    "whole",
    "wide",
]
