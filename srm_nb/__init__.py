"""Structural risk minimization for small image sets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .io._digits import load_digits as load_digits
    from .srm._classifier import SRMClassifier as SRMClassifier
    from .io._models import load_model as load_model
    from .io._models import save_model as save_model
    from .io._read import read_images as read_images

# Imported on first use, so that `srm-nb --help` does not wait for numba and scikit-learn.
_HOMES = {
    "load_digits": ".io._digits",
    "SRMClassifier": ".srm._classifier",
    "read_images": ".io._read",
    "save_model": ".io._models",
    "load_model": ".io._models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
