"""Structural risk minimization for small image sets."""

import lazy_loader

__version__ = "0.2.0"

# The public names are in __init__.pyi. Each is imported when it is first used, so that commands start quickly.
_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "read_images":
        raise ImportError("read_images is gone. Use data = read_dataset(path), then data.images, data.labels.")
    return _imported(name)
