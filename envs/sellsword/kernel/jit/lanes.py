"""Two loops that Numba would not vectorise, written as LLVM's vector instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from sellsword.kernel.jit.compiler import RULE_OPTIONS
from sellsword.support.arrays import Array

STRIP = 32  # Floats whose sums fit in registers.


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def write_lanes(typing_context: Any, out: Any, counts: Any, start: Any, whole: Any, width: Any) -> Any:
    lanes = width.literal_value  # The shares of so many counts are written, from `start` on.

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


def add_rows(outputs: Array, rows: Array, values: Array, indices: Array) -> None:
    """Add to `outputs` the rows at `indices`, each times its value. All have the width of a strip."""
    outputs[:STRIP] += values @ rows[indices[: len(values), None] * STRIP + np.arange(STRIP)]


@overload(add_rows, strict=False, jit_options=RULE_OPTIONS)  # type: ignore[untyped-decorator]
def _add_rows_compiled(outputs: Any, rows: Any, values: Any, indices: Any) -> Any:
    return lambda outputs, rows, values, indices: _add_rows_in_registers(outputs, rows, values, indices)


@intrinsic  # type: ignore[untyped-decorator]
def _add_rows_in_registers(typing_context: Any, outputs: Any, rows: Any, values: Any, indices: Any) -> Any:
    """Numba would store the sums after every row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        outputs, rows, values, indices = (
            context.make_array(kind)(context, builder, one)
            for kind, one in zip(signature.args, arguments, strict=True)
        )
        strip = ir.VectorType(ir.FloatType(), STRIP)
        target, first_row = (builder.bitcast(array.data, strip.as_pointer()) for array in (outputs, rows))
        sums = cgutils.alloca_once_value(builder, builder.load(target, align=4))
        with cgutils.for_range(builder, values.nitems) as loop:
            value, index = (
                builder.load(builder.gep(array.data, [loop.index])) for array in (values, indices)
            )
            lane = builder.insert_element(strip(ir.Undefined), value, ir.IntType(32)(0))
            factor = builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), STRIP)(None))
            term = builder.fmul(
                factor, builder.load(builder.gep(first_row, [index]), align=4), flags=["contract"]
            )
            builder.store(builder.fadd(builder.load(sums), term, flags=["contract"]), sums)
        builder.store(builder.load(sums), target, align=4)

    return types.void(outputs, rows, values, indices), generate
