"""A hash of the code behind a user's function or method."""

import hashlib
import inspect
import linecache
import sys
from functools import partial
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

# A file may be edited after it was imported, so the first answer for each function or class stands.
_KNOWN: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def source_hash(call: Any) -> str | None:
    """The SHA-256 of the file, or the notebook's cell, that defines it. None for a function written in C.

    For an inherited method, it covers the file of the object's own class too.
    """
    while isinstance(call, partial):
        call = call.func
    call = inspect.unwrap(call)
    method = call if inspect.isroutine(call) else call.__call__
    function = inspect.unwrap(getattr(method, "__func__", method))
    if not inspect.isfunction(function):
        return None
    hashes = [_hash_of(function, function.__code__.co_filename)]
    if inspect.ismethod(method) and method.__name__ not in vars(kind := type(method.__self__)):
        hashes.append(_hash_of(kind, getattr(sys.modules.get(kind.__module__), "__file__", None) or ""))
    return hashes[0] if len(set(hashes)) == 1 else _sha256("".join(hashes))


def _hash_of(definition: Any, file: str) -> str:
    if definition not in _KNOWN:
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file))
        _KNOWN[definition] = _sha256(text or _bytecode(getattr(definition, "__code__", None)))
    return _KNOWN[definition]


def _bytecode(code: object) -> str:
    """Code that was typed at a prompt leaves no text."""
    if isinstance(code, CodeType):
        return repr([code.co_code, code.co_names, [*map(_bytecode, code.co_consts)]])
    return repr(sorted(map(repr, code)) if isinstance(code, frozenset) else code)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
