"""Running a sweep's jobs in processes of this machine."""

import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

import cloudpickle

from sellsword.support.checks import InputError
from sellsword_training.runs.job import Job
from sellsword_training.runs.running import run
from sellsword_training.signals import handling
from sellsword_training.studies.run import Run

# Each job's number, with its run or its error, as they finish. Closing it stops the rest.
Outcomes = Generator[tuple[int, Run | Exception], None, None]


def run_in_processes(at_once: int, jobs: Sequence[Job]) -> Outcomes:
    """Each job has its own, so one that is killed takes no other with it."""
    context = multiprocessing.get_context("spawn")  # Torch's threads don't survive a fork.
    queued = list(enumerate(jobs))
    under_way: dict[Any, tuple[int, BaseProcess]] = {}
    try:
        while queued or under_way:
            while queued and len(under_way) < at_once:
                number, job = queued.pop(0)
                if time.time() >= job.deadline:
                    yield number, job.as_it_stands()
                    continue
                ours, theirs = context.Pipe()
                started = context.Process(target=_work, args=(theirs,))
                with handling([signal.SIGINT], signal.SIG_IGN):  # So that it starts up deaf to Ctrl-C.
                    started.start()
                under_way[ours] = number, started
                theirs.close()
                with suppress(ConnectionError):  # It has died, as its outcome will say.
                    ours.send_bytes(cloudpickle.dumps(job))  # It may hold a user's lambda.
            if under_way:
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


def _work(pipe: Connection) -> None:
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
