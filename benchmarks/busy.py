"""Training with the default threads, alone and beside busy processes: python -m benchmarks.busy [BUSY ...]

Run it on a machine that is otherwise quiet, without OMP_NUM_THREADS, OMP_WAIT_POLICY or GOMP_SPINCOUNT.
"""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest import mock

from benchmarks.timing import show
from benchmarks.training import quick_trainer
from sellsword_training.experiments.threads import default_threads, torch_threads

ROUNDS = 3
SECONDS = 5


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with ExitStack() as running:
        for _ in range(count):
            process = running.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            running.callback(process.kill)
        yield


@contextmanager
def always_spinning(threads: int) -> Iterator[None]:
    """Torch has read its settings already, so this one only makes training leave the threads alone."""
    with mock.patch.dict("os.environ", OMP_WAIT_POLICY=""), torch_threads(threads):
        yield


def main(loads: list[int]) -> None:
    trainer, threads = quick_trainer("condottiere", total_steps=10**9), default_threads()
    with torch_threads(1):
        trainer.update()
    for busy in loads:
        ways = {"one thread": (torch_threads, 1), f"the default {threads}": (torch_threads, threads)}
        if not busy:  # Beside busy processes, one update of this can take a minute.
            ways["always spinning"] = always_spinning, threads
        steps, seconds = Counter(), Counter()
        with busy_processes(busy):
            for name, (way, count) in [*ways.items()] * ROUNDS:
                with way(count):
                    before, started = trainer.steps, time.perf_counter()
                    while time.perf_counter() - started < SECONDS:
                        trainer.update()
                    steps[name] += trainer.steps - before
                    seconds[name] += time.perf_counter() - started
        rates = {name: steps[name] / seconds[name] for name in ways}
        for name, rate in rates.items():
            show(f"beside {busy} busy processes: {name}", rate, "one thread", rates["one thread"])


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [0, 2])
