"""Hashes of data, and of the files that a user's code is in."""

import hashlib
import inspect
import json
import linecache
import sys
from functools import partial
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

from sellsword.support.importing import is_ours

# A file may be edited after it was imported, so the first answer for each function or class stands.
_KNOWN: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def digest_of(data: object) -> str:
    """A short hash of JSON-ready data."""
    return sha256_of_text(json.dumps(data, sort_keys=True))[:32]


def source_hash(call: Any) -> str | None:
    """The SHA-256 of the file, or the notebook's cell, that defines it. None for a function written in C.

    For an inherited method, it covers the file of the object's own class too, and never one of Sellsword's.
    """
    while isinstance(call, partial):
        call = call.func
    call = inspect.unwrap(call)
    method = call if inspect.isroutine(call) else call.__call__
    function = inspect.unwrap(getattr(method, "__func__", method))
    if not inspect.isfunction(function):
        return None
    hashes = [] if is_ours(function.__module__ or "") else [_hash_of(function, function.__code__.co_filename)]
    if inspect.ismethod(method) and method.__name__ not in vars(kind := type(method.__self__)):
        hashes.append(_hash_of(kind, getattr(sys.modules.get(kind.__module__), "__file__", None) or ""))
    return next(iter(hashes), None) if len(set(hashes)) <= 1 else sha256_of_text("".join(hashes))


def _hash_of(definition: Any, file: str) -> str:
    if definition not in _KNOWN:
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file))
        _KNOWN[definition] = sha256_of_text(text or bytecode_of(getattr(definition, "__code__", None)))
    return _KNOWN[definition]


def bytecode_of(code: object) -> str:
    """It has no line numbers and no comments. Code that was typed at a prompt has no other text."""
    if isinstance(code, CodeType):
        return repr([code.co_code, code.co_names, [*map(bytecode_of, code.co_consts)]])
    return repr(sorted(map(repr, code)) if isinstance(code, frozenset) else code)


def sha256_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
