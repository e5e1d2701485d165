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
from benchmarks.training import plain_model, update
from sellsword_training.ppo.threads import default_threads

ROUNDS = 3
SECONDS = 5


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with ExitStack() as running:
        for _ in range(count):
            process = running.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            running.callback(process.kill)
        yield


def main(loads: list[int]) -> None:
    threads = default_threads()
    single, default = (plain_model("condottiere", total_steps=10**9, threads=count) for count in (1, threads))
    update(single)
    for busy in loads:
        ways = {"one thread": (single, {}), f"the default {threads}": (default, {})}
        if not busy:  # Beside busy processes, one update of this can take a minute.
            # Torch has read its settings already, so this one only makes training leave the threads alone.
            ways["always spinning"] = default, {"OMP_WAIT_POLICY": ""}
        steps, seconds = Counter(), Counter()
        with busy_processes(busy):
            for name, (model, environment) in [*ways.items()] * ROUNDS:
                with mock.patch.dict("os.environ", environment):
                    started = time.perf_counter()
                    steps[name] += update(model, SECONDS)
                    seconds[name] += time.perf_counter() - started
        rates = {name: steps[name] / seconds[name] for name in ways}
        for name, rate in rates.items():
            show(f"beside {busy} busy processes: {name}", rate, "one thread", rates["one thread"])


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [0, 2])
