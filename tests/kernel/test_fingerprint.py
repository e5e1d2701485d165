"""A fingerprint changes with all that compiled code depends on, and with nothing else."""

import subprocess
import sys

import numba
import pytest

from sellsword.engine.registry import GAMES
from sellsword.kernel.jit.fingerprint import Fingerprint

IMPORTS = """
import collections, contextvars, ctypes, dataclasses, enum, functools, pathlib, re, threading, types
import numba, numpy as np
from numba.extending import intrinsic, lower_builtin, overload, overload_method, register_jitable
from sellsword.kernel.jit.compiler import borrowing_rule, rule

class Empty:
    def __init__(self): ...
"""
READS_VALUE = "\ndef f(): return VALUE"

# Each is tried with 1 and with 2 in the place of `#`.
VALUES = [
    "#",
    "#.5j",
    "b'#'",
    "(None, 0)[# - 1]",
    "[0, [#]]",
    "{'key': #}",
    "{'key#': 0}",
    "{'a', 'b', 'c', 'd#'}",
    "frozenset({('a', 'b'), ('c', '#'), None})",
    "slice(0, #)",
    "range(#)",
    "np.array([0, #])",
    "np.zeros((#, 2 // #))",
    "np.array(['a', #], object)",
    "(np.int8, np.uint8)[# - 1]",
    "(np.int8, np.uint8)[# - 1](0)",
    "np.dtype([('field#', 'i8')])",
    "numba.int64[:] if # == 1 else numba.int64",
    "(numba.core.cgutils.voidptr_t, numba.core.cgutils.int8_t)[# - 1]",
    "(np.add, np.subtract)[# - 1]",
    "(np.sum, np.prod)[# - 1]",
    "(min, max)[# - 1]",
    "enum.IntEnum('Card', {'ACE': #})",
    "enum.Enum('Card', {'ACE': 0, 'ALIAS': # - 1})",
    "enum.Enum('Card', {'ACE': #}).ACE",
    "collections.namedtuple('Card', 'value')(#)",
    "collections.namedtuple('Card', 'field#')(0)",
    "collections.namedtuple('Card', 'value', defaults=[#])",
    "dataclasses.make_dataclass('Card', ['value'])(#)",
    "type('Cards', (), {'ACE': #})",
    "type('Cards', (), {'ace': property(lambda self: #)})()",
    "functools.partial(max, #)",
    "functools.cache(lambda: #)",
    "pathlib.Path('#')",
    "re.compile('#')",
    "lambda cards: cards[1:#]",
    "lambda card: card in {'a', 'b', 'c', '#'}",
    "lambda card=#: card",
    "lambda *, card=#: card",
    "(lambda card: lambda: card)(#)",
    "numba.njit(lambda: #)",
    "numba.njit(fastmath=# == 1)(lambda: 0)",
    "numba.vectorize(lambda card: #)",
    "rule(lambda: #)",
    "borrowing_rule(lambda: 0, fastmath=# == 1)",
    "register_jitable(lambda: #)",
    "register_jitable(fastmath={'reassoc', ('contract', 'nsz')[# - 1]})(lambda: 0)",
    "intrinsic(lambda context: (numba.int64(), lambda context, *_: context.get_constant(numba.int64, #)))",
]
PROGRAMS = [
    *(f"VALUE = {value}{READS_VALUE}" for value in VALUES),
    "def f(): ...\noverload(f)(lambda: lambda: #)",
    "def f(): return #\noverload(f)(lambda: f)",
    "def f(): ...\noverload(f, jit_options={'fastmath': # == 1})(lambda: lambda: 0)",
    "def f(): ...\nlower_builtin(f)(lambda *_: #)",
    "def f(cards): return cards.best()\noverload_method(numba.types.Array, 'best')(lambda cards: lambda cards: #)",
    "cards = types.ModuleType('cards'); cards.ACE = #\ndef f(): return cards.ACE",
    "cards = types.ModuleType('cards'); cards.ACE = #\ndef f(): alias = cards; return alias.ACE",
    "ACE = #\ndef f(): return [ACE for _ in range(2)]",
    "def a(): return 0\ndef b(): return 1\nVALUE = (a, b, (a, b)[# - 1])" + READS_VALUE,
    "VALUE = [#]; VALUE.append(VALUE)" + READS_VALUE,
]


def fingerprint_of(program, number=1, module="game"):
    names = {"__name__": module}
    exec(IMPORTS + program.replace("#", str(number)), names)
    return Fingerprint(names["f"])


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_edit_changes_the_fingerprint(program):
    before, after = fingerprint_of(program, 1), fingerprint_of(program, 2)
    assert before.digest != after.digest
    assert before.unknown == after.unknown == []


@pytest.mark.slow
def test_the_same_code_has_the_same_fingerprint_in_every_process_and_under_every_name(monkeypatch):
    digests = []
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        digests.append(subprocess.check_output([sys.executable, __file__, f"game_{seed}"], text=True).split())
    assert len(digests[0]) > len(PROGRAMS)
    assert digests[0] == digests[1]


@pytest.mark.parametrize(
    "program",
    [
        "seat = #; rng = threading.Lock()\ndef f(table): return table.seat + table.rng",
        "cards = types.ModuleType('cards'); cards.ACE = 0; cards.seat = #\ndef f(t): return cards.ACE + t.seat",
        "HEARD = contextvars.ContextVar('#')\ndef f(): return HEARD.get(#)\noverload(f)(lambda: lambda: 0)",
    ],
)
def test_what_compiled_code_never_reads_does_not_count(program):
    before, after = fingerprint_of(program, 1), fingerprint_of(program, 2)
    assert (before.digest, before.unknown) == (after.digest, [])


@pytest.mark.parametrize(
    "value",
    [
        "contextvars.ContextVar('#')",
        "{threading.Lock()}",
        "ctypes.CFUNCTYPE(ctypes.c_int)(lambda: #)",
        "numba.experimental.jitclass([])(Empty)",
    ],
)
def test_a_value_of_an_unknown_kind_is_reported_and_told_from_others(value):
    one, other = (fingerprint_of(f"VALUE = {value}{READS_VALUE}", number) for number in (1, 2))
    assert one.unknown
    assert one.digest != other.digest


if __name__ == "__main__":
    if sys.argv[1] == "game_2":  # Compiling loads more of Numba.
        numba.njit(lambda: 0)()
    print(*(fingerprint_of(program, module=sys.argv[1]).digest for program in PROGRAMS))
    print(*(spec.dtype.names[-1] for spec in GAMES.values()))
