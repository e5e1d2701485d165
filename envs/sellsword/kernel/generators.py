"""Drawing from a NumPy generator in compiled code, through NumPy's C interface to bit generators.

Numba can take a generator as an argument, but that costs more than a dozen moves.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from sellsword.kernel.compiler import RULE_OPTIONS

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def address_of(rng: np.random.Generator) -> int:
    """Of its `bitgen_t`, which starts with two pointers: to the state, and to `next_uint64`. Keep `rng` alive."""
    return int(_pointer_in(rng.bit_generator.capsule, b"BitGenerator"))


def next_word(generator: int) -> np.uint64:
    """What `rng.integers(2**64, dtype=np.uint64)` would draw."""
    state, function = (ctypes.c_void_p * 2).from_address(int(generator))
    return np.uint64(ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)(function or 0)(state))


@overload(next_word, strict=False, jit_options=RULE_OPTIONS)  # type: ignore[untyped-decorator]
def _next_word_compiled(generator: Any) -> Any:
    return lambda generator: _call_next_uint64(generator)


@intrinsic  # type: ignore[untyped-decorator]
def _call_next_uint64(typing_context: Any, generator: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        function = ir.FunctionType(ir.IntType(64), [pointer]).as_pointer()
        fields = builder.load(
            builder.inttoptr(values[0], ir.LiteralStructType([pointer, function]).as_pointer())
        )
        return builder.call(builder.extract_value(fields, 1), [builder.extract_value(fields, 0)])

    return types.uint64(types.intp), generate
