"""Arrays, and checks on those that users hand in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sellsword.support.checks import InputError, quote

Array = NDArray[Any]


def integers(values: object, what: str, length: int) -> Array:
    return _vector(values, "iu", length, what, "integers")


def booleans(values: object, what: str, length: int) -> Array:
    return _vector(values, "b", length, what, "booleans")


def _vector(values: object, kinds: str, length: int, what: str, noun: str) -> Array:
    try:
        array = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be {noun} of shape ({length},), not {quote(values)}") from error
    if array.shape != (length,) or array.dtype.kind not in kinds:
        raise InputError(
            f"{what} must be {noun} of shape ({length},), not {array.dtype} of shape {array.shape}"
        )
    return array
