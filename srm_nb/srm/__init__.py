"""Structural risk minimization, after Guyon et al. (1992)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
