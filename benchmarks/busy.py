"""Training with the default threads, alone and beside busy processes: python -m benchmarks.busy [BUSY ...]

Run it on a machine that is otherwise quiet, without OMP_NUM_THREADS. Set GOMP_SPINCOUNT to try another wait.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from benchmarks.timing import median_rates, show
from benchmarks.training import plain_model, update
from sellsword_training.ppo.threads import default_threads

ROUNDS = 20


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with ExitStack() as running:
        for _ in range(count):
            process = running.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            running.callback(process.kill)
        yield


def main(loads: list[int]) -> None:
    threads = default_threads()
    ways = {
        name: partial(update, plain_model("condottiere", total_steps=10**9, threads=count))
        for name, count in {"one thread": 1, f"the default {threads}": threads}.items()
    }
    for busy in loads:
        with busy_processes(busy):
            rates = median_rates(ways, ROUNDS)
        for name, rate in rates.items():
            show(f"beside {busy} busy processes: {name}", rate, "one thread", rates["one thread"])


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [0, 2])
