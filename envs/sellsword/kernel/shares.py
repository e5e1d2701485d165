"""Turning counts into the numbers of an observation."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from sellsword.kernel.arrays import Row
from sellsword.kernel.compiler import rule

_LANES = 8


@rule
def share(amount: float, whole: float) -> float:
    """`amount / whole`, capped at 1."""
    return min(np.float32(amount) / np.float32(whole), np.float32(1))  # type: ignore[return-value]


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
        if len(out) < _LANES or len(counts) < len(out):
            for place in range(len(out)):
                out[place] = share(counts[place], whole)
            return
        for start in range(0, len(out), _LANES):
            _write_lanes(out, counts, min(start, len(out) - _LANES), np.float32(whole))

    return implementation


@intrinsic  # type: ignore[untyped-decorator]
def _write_lanes(typing_context: Any, out: Any, counts: Any, start: Any, whole: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def lanes_at(array_type: Any, array: Any) -> Any:
            first = builder.gep(context.make_array(array_type)(context, builder, array).data, [values[2]])
            return builder.bitcast(
                first, ir.VectorType(context.get_data_type(array_type.dtype), _LANES).as_pointer()
            )

        floats = ir.VectorType(ir.FloatType(), _LANES)
        wholes = ones = ir.Constant(floats, [1.0] * _LANES)
        for lane in range(_LANES):
            wholes = builder.insert_element(wholes, values[3], ir.IntType(32)(lane))
        shares = builder.fdiv(
            builder.sitofp(builder.load(lanes_at(counts, values[1]), align=1), floats), wholes
        )
        capped = builder.select(builder.fcmp_ordered("<", shares, ones), shares, ones)
        builder.store(capped, lanes_at(out, values[0]), align=1)

    return types.void(out, counts, types.intp, types.float32), generate
