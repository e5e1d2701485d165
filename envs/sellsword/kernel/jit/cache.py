"""Numba's disk cache, made safe against damaged files, a full disk and processes that start together."""

import functools
import hashlib
import io
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from numba.core import caching, environment, serialize

# In seconds. A process that was stopped while compiling must not hold up the others for ever.
_LONGEST_WAIT = 600


class CacheWarning(UserWarning):
    """Compiled code can't be kept, so the next process will compile it again."""


@functools.cache  # Once for each reason.
def warn_not_kept(reason: str) -> None:
    message = f"compiled code can't be kept for the next run: {reason}"
    warnings.warn(message, CacheWarning, stacklevel=1)


def keep_on_disk(dispatcher: Any, notice: str) -> None:
    """Cache a jitted function. Before it compiles, a person at a terminal is shown the `notice`."""
    try:
        cache = dispatcher._cache = _Cache(dispatcher.py_func)
    except RuntimeError:
        warn_not_kept("there is no folder to write it to. Name one in NUMBA_CACHE_DIR")
        return
    load_or_compile: Callable[[Any], Any] = dispatcher.compile

    def one_process_at_a_time(signature: Any) -> Any:
        with ExitStack() as held:
            if not cache.holds(signature, dispatcher.targetctx):
                from filelock import FileLock  # Slow to import, and seldom needed.

                if sys.stderr and sys.stderr.isatty():
                    print(notice, file=sys.stderr, flush=True)
                with suppress(OSError, NotImplementedError):  # The lock only saves time.
                    held.enter_context(FileLock(cache.lock_file, _LONGEST_WAIT))
            return load_or_compile(signature)

    dispatcher.compile = one_process_at_a_time


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        name = self._impl.filename_base
        self._cache_file = _Files(self.cache_path, name, self._impl.locator.get_source_stamp())
        self.lock_file = Path(self.cache_path, f"{name}.lock")

    def holds(self, signature: Any, context: Any) -> bool:
        return self._cache_file.whole(self._index_key(signature, context.codegen())) is not None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError as error:
            warn_not_kept(f"{Path(self.cache_path).parent}: {error.strerror}")


class _Files(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Numba's files, with a checksum: damaged machine code would crash the process, or play wrongly."""

    def save(self, key: Any, data: Any) -> None:
        content = serialize.dumps(data)
        super().save(key, (key, hashlib.sha256(content).digest(), content))

    def whole(self, key: Any) -> bytes | None:
        with suppress(Exception):  # Unpickling a damaged file can raise anything.
            own_key, checksum, content = super().load(key)
            if own_key == key and checksum == hashlib.sha256(content).digest():
                return bytes(content)
        return None

    def load(self, key: Any) -> Any:
        if content := self.whole(key):
            with suppress(ImportError, AttributeError):  # It names a class that has moved.
                return _Unpickler(io.BytesIO(content)).load()
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


class _Unpickler(pickle.Unpickler):
    """Numba would import the module that each rule came from, though its file may have been copied or renamed."""

    def find_class(self, module: str, name: str) -> Any:
        if module not in sys.modules and module.partition(".")[0] not in ("numba", "numpy"):
            raise ImportError(module)
        found = super().find_class(module, name)
        if found is environment._rebuild_env:
            return lambda home, *rest: found(home if home in sys.modules else "builtins", *rest)
        return found
