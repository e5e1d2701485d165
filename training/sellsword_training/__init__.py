"""Training and evaluation. Each name is imported on first use, so only training needs torch."""

import os

import lazy_loader

from sellsword_training.extras import needing_extra

# By default GNU OpenMP's threads spin 300,000 times before they sleep, so training crawls on a busy machine.
# It reads this only as torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with needing_extra("train", name):
        return _load(name)
