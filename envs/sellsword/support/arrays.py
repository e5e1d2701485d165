"""Arrays, and checks on those that users hand in."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sellsword.support.checks import InputError, quote

Array = NDArray[Any]


def integers(values: object, what: str, length: int) -> Array:
    return _vector(values, "iu", length, what, "integers")


def booleans(values: object, what: str, length: int) -> Array:
    return _vector(values, "b", length, what, "booleans")


def agree(outputs: Iterable[Any], others: Iterable[Any], tolerance: float) -> bool:
    """Whether two networks' outputs are the same, within that share of their size."""
    return all(
        np.allclose(
            one, other, 0, tolerance * (1 + np.max(abs(one), where=np.isfinite(one), initial=0)), True
        )
        for one, other in zip(outputs, others, strict=True)
    )


def are_probabilities(rows: Array) -> bool:
    return bool((rows >= 0).all()) and np.allclose(rows.sum(axis=1), 1, atol=1e-2)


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
