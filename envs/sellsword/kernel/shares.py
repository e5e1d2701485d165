"""Turning counts into the numbers of an observation."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from sellsword.kernel.arrays import Row, lookup
from sellsword.kernel.compiler import rule

_WIDE, _NARROW = 8, 4  # Lanes.
_ZERO_AND_ONE: Row[float] = lookup(np.array([0, 1], np.float32))


@rule
def share(amount: float, whole: float) -> float:
    """`amount / whole`, capped at 1."""
    return min(np.float32(amount) / np.float32(whole), np.float32(1))  # type: ignore[return-value]


@rule
def one_if(condition: bool) -> float:
    """1 or 0. Plain conversion to a float compiles to a jump, which the processor often guesses wrong."""
    return _ZERO_AND_ONE[1 if condition else 0]


def write_shares(out: Row[float], counts: Row[int], whole: float) -> None:
    """The `share` of each of `counts`, for the length of `out`."""
    for place in range(len(out)):
        out[place] = share(counts[place], whole)


@overload(write_shares, strict=False, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _write_shares_in_lanes(out: Any, counts: Any, whole: Any) -> Any:
    """Numba leaves loops as short as a row unvectorised, and they are most of the cost of an observation."""
    if not (out.is_c_contig and counts.is_c_contig):
        return write_shares

    def implementation(out: Any, counts: Any, whole: float) -> None:
        if len(out) < _NARROW or len(counts) < len(out):
            for place in range(len(out)):
                out[place] = share(counts[place], whole)
        elif len(out) < _WIDE:
            _write_lanes(out, counts, 0, np.float32(whole), _NARROW)
            _write_lanes(out, counts, len(out) - _NARROW, np.float32(whole), _NARROW)
        else:
            for start in range(0, len(out), _WIDE):
                _write_lanes(out, counts, min(start, len(out) - _WIDE), np.float32(whole), _WIDE)

    return implementation


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _write_lanes(typing_context: Any, out: Any, counts: Any, start: Any, whole: Any, width: Any) -> Any:
    lanes = width.literal_value

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def lanes_at(array_type: Any, array: Any) -> Any:
            first = builder.gep(context.make_array(array_type)(context, builder, array).data, [values[2]])
            return builder.bitcast(
                first, ir.VectorType(context.get_data_type(array_type.dtype), lanes).as_pointer()
            )

        floats = ir.VectorType(ir.FloatType(), lanes)
        wholes = ones = ir.Constant(floats, [1.0] * lanes)
        for lane in range(lanes):
            wholes = builder.insert_element(wholes, values[3], ir.IntType(32)(lane))
        shares = builder.fdiv(
            builder.sitofp(builder.load(lanes_at(counts, values[1]), align=1), floats), wholes
        )
        capped = builder.select(builder.fcmp_ordered("<", shares, ones), shares, ones)
        builder.store(capped, lanes_at(out, values[0]), align=1)

    return types.void(out, counts, types.intp, types.float32, width), generate
