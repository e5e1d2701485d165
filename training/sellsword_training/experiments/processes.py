"""Runs in processes of this machine. Each has its own, so one that is killed takes no other with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from sellsword.support.checks import InputError
from sellsword_training.experiments.job import Job
from sellsword_training.experiments.running import Run


def run_in_processes(at_once: int, jobs: Sequence[Job]) -> Generator[tuple[int, Run | Exception], None, None]:
    """Each job's number, with its run or its error, as they finish. Closing this saves and stops the rest."""
    context = multiprocessing.get_context("spawn")  # Torch's threads don't survive a fork.
    queued = list(enumerate(jobs))
    running: dict[Any, tuple[int, BaseProcess]] = {}
    try:
        while queued or running:
            while queued and len(running) < at_once:
                number, job = queued.pop(0)
                ours, theirs = context.Pipe()
                started = context.Process(target=_work, args=(job, theirs))
                started.start()
                theirs.close()
                running[ours] = number, started
            pipe = wait(list(running))[0]
            number, process = running.pop(pipe)
            yield number, _outcome(pipe, process)
    finally:
        for pipe in running:
            pipe.close()
        for _, process in running.values():
            process.join()


def _outcome(pipe: Any, process: BaseProcess) -> Run | Exception:
    outcome = None
    with pipe:
        with suppress(EOFError):
            outcome = pipe.recv()
        process.join()
    return outcome or OSError(f"its process ended with code {process.exitcode}")


def _work(job: Job, pipe: Connection) -> None:
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # Ctrl-C comes by way of the pipe. A second copy of it would stop the run unsaved.
    threading.Thread(target=_stop_when_closed, args=(pipe,), daemon=True).start()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        try:
            outcome: Run | Exception = job.run()
        except (InputError, OSError) as error:
            outcome = error
        pipe.send(outcome)


def _stop_when_closed(pipe: Connection) -> None:
    """The pipe also closes if the parent is killed, so no run is ever left behind."""
    pipe.poll(None)
    signal.raise_signal(signal.SIGTERM)
