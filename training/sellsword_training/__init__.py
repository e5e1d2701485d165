"""Training and evaluation. Each name of `__init__.pyi` is imported on first use, so only training needs torch."""

import lazy_loader

from sellsword_training.extras import needing_extra

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with needing_extra("train", name):
        return _load(name)
