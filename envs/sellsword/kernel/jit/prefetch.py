"""A large batch does not fit in the processor's cache, so each table has the next one fetched while it works."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

_CACHE_LINE = 64
_FOR_READING, _INTO_SECOND_LEVEL, _AS_DATA = 0, 2, 1


def prefetch(record: Any, ahead: int, part: int, parts: int) -> None:
    """Hint that one of `parts` of the record so many places `ahead` is needed soon, if there is such a record.

    The processor fetches only a dozen lines at once, so ask for a part at a time, with other work in between.
    """


@type_callable(prefetch)  # type: ignore[untyped-decorator]
def _returns_nothing(context: Any) -> Any:
    return lambda record, ahead, part, parts: types.none(record, types.intp, types.intp, types.intp)


@lower_builtin(prefetch, types.Record, types.intp, types.intp, types.intp)  # type: ignore[untyped-decorator]
def _prefetch_lines(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    record, ahead, part, parts = values
    size, number, word = signature.args[0].size, part.type, ir.IntType(32)
    following = builder.gep(builder.bitcast(record, cgutils.voidptr_t), [builder.mul(ahead, number(size))])
    function_type = ir.FunctionType(ir.VoidType(), [following.type, word, word, word])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [following.type], function_type)
    first, stride = builder.mul(part, number(_CACHE_LINE)), builder.mul(parts, number(_CACHE_LINE))
    with cgutils.for_range_slice(builder, first, number(size), stride) as (offset, _):
        line = builder.gep(following, [offset])
        builder.call(hint, [line, word(_FOR_READING), word(_INTO_SECOND_LEVEL), word(_AS_DATA)])
    return context.get_dummy_value()
