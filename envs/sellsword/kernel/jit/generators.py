"""Drawing from a NumPy generator in compiled code, through NumPy's C interface to bit generators.

Numba can take a generator as an argument, but that costs more than a dozen moves.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from sellsword.kernel.jit.compiler import RULE_OPTIONS, rule

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def address_of(rng: np.random.Generator) -> int:
    """The address of a generator's `bitgen_t`, which holds only while `rng` is alive.

    That struct starts with pointers to the state, `next_uint64` and `next_uint32`.
    """
    return int(_pointer_in(rng.bit_generator.capsule, b"BitGenerator"))


@rule
def next_word(generator: int) -> np.uint64:
    """What `rng.integers(2**64, dtype=np.uint64)` would draw."""
    return _next_bits(generator, True)


@rule
def next_below(generator: int, bound: int) -> int:
    """What `rng.integers(bound)` would draw, by Lemire's method. `bound` is from 2 to 2**31."""
    while True:
        scaled = np.int64(_next_bits(generator, False)) * bound
        if scaled & 0xFFFFFFFF >= 2**32 % bound:
            return int(scaled >> 32)


def _next_bits(generator: int, wide: bool) -> np.uint64:
    pointers = (ctypes.c_void_p * 3).from_address(int(generator))
    result, function = (ctypes.c_uint64, pointers[1]) if wide else (ctypes.c_uint32, pointers[2])
    return np.uint64(ctypes.CFUNCTYPE(result, ctypes.c_void_p)(function or 0)(pointers[0]))


@overload(_next_bits, strict=False, prefer_literal=True, jit_options=RULE_OPTIONS)  # type: ignore[untyped-decorator]
def _next_bits_compiled(generator: Any, wide: Any) -> Any:
    return lambda generator, wide: _call_bit_generator(generator, wide)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _call_bit_generator(typing_context: Any, generator: Any, wide: Any) -> Any:
    bits, field = (64, 1) if wide.literal_value else (32, 2)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        function = ir.FunctionType(ir.IntType(bits), [pointer]).as_pointer()
        layout = ir.LiteralStructType([pointer, function, function])
        fields = builder.load(builder.inttoptr(values[0], layout.as_pointer()))
        drawn = builder.call(builder.extract_value(fields, field), [builder.extract_value(fields, 0)])
        return builder.zext(drawn, ir.IntType(64))

    return types.uint64(types.intp, wide), generate
