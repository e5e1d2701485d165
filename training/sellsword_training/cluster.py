"""Running tasks on a Ray cluster that the user has started. Sellsword only ever connects to one."""

import logging
import os
import pickle
import socket
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

import sellsword
from sellsword.support.checks import InputError, quote
from sellsword.support.files import write_whole
from sellsword_training.extras import MissingExtraError, needing_extra

T = TypeVar("T")
Files = Mapping[str, bytes]

# A task whose worker or node dies starts again on another. Tasks are deterministic, so the result is the same.
RETRIES = 5
_CONNECT_SECONDS = 10


class Task(NamedTuple, Generic[T]):
    """`make` gives the work for each start. With `receive`, the work takes a function that sends it messages."""

    make: Callable[[], Callable[..., T]]
    cpus: int = 1
    gpus: int = 0
    receive: Callable[[Any], None] | None = None


class _Message(NamedTuple):
    content: Any


def on_cluster(address: str, tasks: Sequence[Task[T]]) -> Generator[tuple[int, T | Exception], None, None]:
    """Each task's number, with its result or its error, as they finish. Closing this cancels the rest."""
    with connected(address) as ray:
        if any(task.gpus for task in tasks) and not ray.cluster_resources().get("GPU"):
            warnings.warn("the cluster has no GPU yet, so the work waits for one", stacklevel=2)
        # Ray's own retries would repeat the first start, and so lose what has been received since.
        remotes = [ray.remote(max_retries=0)(function) for function in (_perform, _perform_and_send)]
        waiting, starts = {}, [0] * len(tasks)

        def start(number: int) -> None:
            task, starts[number] = tasks[number], starts[number] + 1
            call = remotes[bool(task.receive)].options(num_cpus=task.cpus, num_gpus=task.gpus)
            waiting[call.remote(_pickled(ray, task.make()), sellsword.__version__)] = number

        try:
            for number in range(len(tasks)):
                start(number)
            while waiting:
                (ready,), _ = ray.wait(list(waiting))
                number = waiting.pop(ready)  # It goes to the back, so that no task's messages wait for long.
                receive = tasks[number].receive
                outcome = _outcome(ray, next(ready) if receive else ready)
                if receive and isinstance(outcome, _Message):
                    waiting[ready] = number
                    receive(outcome.content)
                elif isinstance(outcome, _LostTaskError) and starts[number] <= RETRIES:
                    start(number)
                else:
                    yield number, outcome
        finally:
            for unfinished in waiting:
                ray.cancel(unfinished, force=True)


def pack(folder: Path, files: Iterable[Path]) -> Files:
    """Some files of a folder as bytes, in their order."""
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def unpack(folder: Path, files: Files) -> None:
    for name, content in files.items():
        write_whole(folder / name, content)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A connection that the caller has already made is used, and left open."""
    with needing_extra("ray", "running on a cluster"):
        import ray
    if ray.is_initialized():
        yield ray
        return
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address  # As Ray does, but before the check.
    if address != "auto":
        _check_reachable(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"can't connect to the Ray cluster at {address}: {error}") from error
    with redirect_stdout(sys.stderr):  # Ray prints news of lost workers, which would spoil --json.
        try:
            yield ray
        finally:
            ray.shutdown()


def _check_reachable(address: object) -> None:
    """Ray would start a cluster for "local" or "", and retry a mistyped port for minutes."""
    try:
        place = urlsplit(f"//{address}")
        host, port = place.hostname, place.port
    except ValueError:
        host, port = None, None
    if not host or not port:
        raise InputError(f"a Ray cluster's address is HOST:PORT or auto, not {quote(address)}")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from error


def _pickled(ray: Any, work: object) -> bytes:
    """Ray's own pickling would make arrays read-only, and hide why a node could not load a task."""
    try:
        return bytes(ray.cloudpickle.dumps(work))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"an agent can't be sent to the cluster: {error}") from error


def _loaded(work: bytes, version: str) -> Any:
    if version != sellsword.__version__:
        raise InputError(f"a node has Sellsword {sellsword.__version__}: install {version} on every node")
    try:
        with needing_extra("train", "a node of the cluster"):
            return pickle.loads(work)
    except MissingExtraError:
        raise
    except (ImportError, InputError) as error:
        raise InputError(f"your own game or agent must be importable on every node: {error}") from error


def _perform(work: bytes, version: str) -> Any:
    return _loaded(work, version)()


def _perform_and_send(work: bytes, version: str) -> Iterator[Any]:
    """The work's messages, and last its result. Ray sends only what a task yields, so the work gets a thread."""
    messages: SimpleQueue[_Message | None] = SimpleQueue()
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(_loaded(work, version), lambda content: messages.put(_Message(content)))
        result.add_done_callback(lambda _: messages.put(None))
        while (message := messages.get()) is not None:
            yield message
        yield result.result()


class _LostTaskError(OSError):
    """A task's process or node has died."""


def _outcome(ray: Any, done: object) -> Any:
    try:
        return ray.get(done)
    except ray.exceptions.RayTaskError as error:
        return error.cause if isinstance(error.cause, InputError | MissingExtraError) else error
    except ray.exceptions.RayError as error:
        return _LostTaskError(f"the cluster could not finish a task: {error}")
