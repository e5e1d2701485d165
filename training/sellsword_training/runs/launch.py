"""Running jobs elsewhere: in processes of this machine, or on a Ray cluster."""

import multiprocessing
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import cloudpickle

from sellsword.support.checks import InputError
from sellsword_training.cluster import Files, Task, connected, on_cluster, pack, unpack
from sellsword_training.runs.job import Job
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.studies.run import Run

Runner = Callable[..., Run]  # `train.run`

# Each job's number, with its run or its error, as they finish. Closing it stops the rest.
Outcomes = Generator[tuple[int, Run | Exception], None, None]


@contextmanager
def handling(signals: Sequence[int], handler: Any) -> Iterator[None]:
    """Only the main thread gets signals, so in any other this does nothing."""
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in signals if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def run_in_processes(at_once: int, jobs: Sequence[Job], run: Runner) -> Outcomes:
    """Each job has its own, so one that is killed takes no other with it."""
    context = multiprocessing.get_context("spawn")  # Torch's threads don't survive a fork.
    queued = list(enumerate(jobs))
    under_way: dict[Any, tuple[int, BaseProcess]] = {}
    try:
        while queued or under_way:
            while queued and len(under_way) < at_once:
                number, job = queued.pop(0)
                ours, theirs = context.Pipe()
                started = context.Process(target=_work, args=(run, theirs))
                with handling([signal.SIGINT], signal.SIG_IGN):  # So that it starts up deaf to Ctrl-C.
                    started.start()
                under_way[ours] = number, started
                theirs.close()
                with suppress(ConnectionError):  # It has died, as its outcome will say.
                    ours.send_bytes(cloudpickle.dumps(job))  # It may hold a user's lambda.
            pipe = wait(list(under_way))[0]
            number, process = under_way.pop(pipe)
            yield number, _outcome(pipe, process)
    finally:
        _stop(under_way)


def _outcome(pipe: Any, process: BaseProcess) -> Run | Exception:
    outcome = None
    with pipe:
        with suppress(EOFError, ConnectionError):
            outcome = pipe.recv()
        process.join()
    return outcome or OSError(f"its process ended with code {process.exitcode}")


def _stop(under_way: dict[Any, tuple[int, BaseProcess]]) -> None:
    if under_way:
        print(
            "Finishing each run's update, to save it. Ctrl-C again stops at once.",
            file=sys.stderr,
            flush=True,
        )
    try:
        for pipe in under_way:
            pipe.close()
        for _, process in under_way.values():
            process.join()
    finally:
        for _, process in under_way.values():
            process.kill()


def _work(run: Runner, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal sends Ctrl-C to all. Here it comes by the pipe.
    with suppress(KeyboardInterrupt, EOFError, OSError):  # The parent has closed the pipe.
        job = pipe.recv()
        threading.Thread(target=_stop_when_closed, args=(pipe,), daemon=True).start()
        try:
            outcome: Run | Exception = run(job, signals=[signal.SIGTERM])
        except (InputError, OSError) as error:
            outcome = error
        pipe.send(outcome)


def _stop_when_closed(pipe: Connection) -> None:
    """The pipe also closes if the parent is killed, so no run is ever left behind."""
    with suppress(OSError):  # This is how Windows reports it.
        pipe.poll(None)
    signal.raise_signal(signal.SIGTERM)


def run_on_cluster(address: str, jobs: Sequence[Job], run: Runner) -> Outcomes:
    """Agents travel as objects and run folders as bytes, so no files need be shared."""
    with connected(address), ExitStack() as held:
        for job in jobs:
            held.enter_context(job.folder.claimed(job.resume))
        tasks = [as_task(job, run) for job in jobs]
        for number, outcome in held.enter_context(closing(on_cluster(address, tasks))):
            yield number, outcome if isinstance(outcome, Exception) else bring_home(jobs[number], *outcome)


def as_task(job: Job, run: Runner) -> Task[tuple[Run, Files]]:
    """A node's GPUs may be meant for others, so a job uses one only if it asks for it, and then reserves it."""
    job = replace(job, device="cpu" if job.device == "auto" else job.device)
    files = job.folder.files_to_resume()
    sent = {file.relative_to(job.folder.path).as_posix(): file.read_bytes() for file in files}
    return Task(partial(_run_in_scratch, job, sent, run), job.threads, int(job.device.startswith("cuda")))


def _run_in_scratch(job: Job, sent: Files, run: Runner) -> tuple[Run, Files]:
    """The run, and the files that it changed, in an order in which they are safe to write."""
    with tempfile.TemporaryDirectory(prefix="sellsword-") as scratch:
        unpack(folder := Path(scratch), sent)
        finished = run(replace(job, folder=(own := RunFolder(folder)), home=job.folder.path))
        files = [own.manifest_file, *own.files_to_resume(), *own.tensorboard.iterdir()]
        packed, names = pack(folder), (file.relative_to(folder).as_posix() for file in files)
        return finished, {name: packed[name] for name in names if packed[name] != sent.get(name)}


def bring_home(job: Job, finished: Run, files: Files) -> Run:
    job.folder.begin(job.recipe.plain(), job.manifest)
    unpack(job.folder.path, files)
    job.folder.write_results(finished.evaluations)
    return replace(finished, folder=job.folder.path)
