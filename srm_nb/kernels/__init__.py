"""Kernels as values: the named views, their sums and products, and what is needed to write one's own."""

from ..pictures._local_units import Enlarge, LocalUnits
from ..pictures._smoothing import Smooth
from ..pictures._stages import Stage
from ..pictures._upright import Upright
from ._symmetry import grain, hues, scattering, scattering_flips, scattering_rotations
from ._kernel import Inputs, Kernel, View
from ._kernel import polynomial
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
    "blind",
    "centred",
    "colour",
    "features",
    "grain",
    "hues",
    "marks",
    "pixels",
    "placement",
    "polynomial",
    "scattering",
    "scattering_flips",
    "scattering_rotations",
    "units",
    "upright",
    "whole",
]
