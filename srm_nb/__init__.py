"""Structural risk minimization for small image sets."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from .app._server import label_page as label_page
    from .io._digits import load_digits as load_digits
    from .io._models import load_model as load_model
    from .io._models import save_model as save_model
    from .io._pen_digits import load_pen_digits as load_pen_digits
    from .io._read import read_dataset as read_dataset
    from .io._one_size import read_images as read_images
    from .piles._audit import Audit as Audit
    from .srm._certify import certify as certify
    from .srm._classifier import SRMClassifier as SRMClassifier
    from .piles._pile import Pile as Pile
    from .srm._suggesting import suggest as suggest


def _on_first_use(
    module: dict[str, Any], homes: dict[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A module's `__getattr__` and `__dir__`, so that a command imports only what it uses."""

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module['__name__']!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], __name__), name)

    return get, lambda: [*module, *homes]


_HOMES = {
    "load_digits": ".io._digits",
    "load_pen_digits": ".io._pen_digits",
    "SRMClassifier": ".srm._classifier",
    "Audit": ".piles._audit",
    "Pile": ".piles._pile",
    "label_page": ".app._server",
    "certify": ".srm._certify",
    "suggest": ".srm._suggesting",
    "read_dataset": ".io._read",
    "read_images": ".io._one_size",
    "save_model": ".io._models",
    "load_model": ".io._models",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = _on_first_use(globals(), _HOMES)
