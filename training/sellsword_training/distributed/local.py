"""Workers as processes of this machine. They meet through a file, and listen on loopback alone."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from torch import distributed

from sellsword.support.checks import InputError
from sellsword_training.distributed.group import Group, LostWorkerError, reported_failure
from sellsword_training.distributed.shared_memory import LocalGroup, memory_size
from sellsword_training.distributed.watchdog import TICK, WorkerError
from sellsword_training.signals import handling

READY = "ready"  # In the store, the number of workers that have started.
_START_SECONDS = 600
_GRACE_SECONDS = 5


def loopback() -> str | None:
    """The name of the loopback interface. Gloo can be kept to one only on Linux and macOS."""
    return next((name for _, name in socket.if_nameindex() if name in ("lo", "lo0")), None)


@contextmanager
def local_workers(size: int) -> Iterator[Group]:
    """This process as the first of `size`. However the block ends, the others have ended by then."""
    if not (interface := loopback()):
        raise InputError("several workers need Linux or macOS: set workers=1")
    with (
        tempfile.TemporaryDirectory(prefix="sellsword-") as folder,
        tempfile.TemporaryFile(dir=folder) as memory,
        _environment(GLOO_SOCKET_IFNAME=interface, NCCL_SOCKET_IFNAME=interface),
    ):
        memory.truncate(memory_size(size))
        others = _Processes(str(Path(folder, "store")))
        group = LocalGroup(others.store, (0, size), lambda _: others.kill(), memory.fileno(), others.links)
        try:
            others.start(size, memory.fileno())
            with group.joined(), others.watched():
                yield group
            others.wait()
        except LostWorkerError:
            raise others.failure() from None
        finally:
            others.kill()
            group.leave()
            for link in others.links:
                link.close()


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


class _Processes:
    """All the workers but the first."""

    def __init__(self, store_file: str) -> None:
        self.store, self._store_file = distributed.FileStore(store_file, -1), store_file
        self.links: list[socket.socket] = []
        self._processes: list[subprocess.Popen[bytes]] = []

    def start(self, size: int, memory: int) -> None:
        """They are not multiprocessing's, which would run a script without a `__main__` guard again."""
        variables = {"PYTHONPATH": os.pathsep.join(str(Path(one).absolute()) for one in sys.path)}
        command = [sys.executable, "-P", "-m", "sellsword_training.distributed", self._store_file, str(size)]
        with handling([signal.SIGINT], signal.SIG_IGN):  # So that they start up deaf to Ctrl-C.
            for rank in range(1, size):
                ours, theirs = socket.socketpair()
                self.links.append(ours)
                with theirs:
                    files = memory, theirs.fileno()
                    words = [*command, *map(str, (rank, *files))]
                    self._processes.append(
                        subprocess.Popen(
                            words, stdin=subprocess.PIPE, env=os.environ | variables, pass_fds=files
                        )
                    )
        deadline = time.monotonic() + _START_SECONDS
        while self.store.add(READY, 0) < size - 1:
            if self._dead():
                raise self.failure()
            if time.monotonic() > deadline:
                raise WorkerError(f"the workers have not started within {_START_SECONDS} seconds")
            time.sleep(0.02)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """If one dies, this process learns of it in its next exchange. If none comes, a signal interrupts it."""
        ended = threading.Event()

        def interrupt(*_: object) -> None:
            if self._dead() and not ended.is_set():
                raise self.failure()

        def watch() -> None:
            while not (ended.wait(TICK) or self._dead()):
                pass
            if not ended.wait(_GRACE_SECONDS):
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGURG)

        with handling([signal.SIGURG], interrupt):  # One that is ignored unless it is handled.
            threading.Thread(target=watch, daemon=True).start()
            try:
                yield
            finally:
                ended.set()

    def failure(self) -> Exception:
        deadline = time.monotonic() + _GRACE_SECONDS  # A process's connections close before it has ended.
        while not self._dead() and time.monotonic() < deadline:
            time.sleep(0.02)
        causes = [
            f"worker {rank} was killed by signal {-code}"
            if code < 0
            else f"worker {rank} ended with code {code}"
            for rank, code in self._dead().items()
        ]
        return reported_failure(self.store) or WorkerError(", ".join(causes) or "a worker has ended early")

    def wait(self) -> None:
        """Let them end in their own time, since a user's callback may have files to close."""
        for process in self._processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)

    def kill(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.wait()
            if process.stdin:
                process.stdin.close()

    def _dead(self) -> dict[int, int]:
        """Their exit codes, by rank. One that only follows another's failure ends with 0."""
        return {rank: code for rank, process in enumerate(self._processes, 1) if (code := process.poll())}
