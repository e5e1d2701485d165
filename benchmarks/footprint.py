"""Start-up, and time and memory by the number of tables. Each figure is from a fresh process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from sellsword.engine.registry import newest_games

FIRST_STEP = """
import sellsword
env = sellsword.env({game!r})
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
"""
SCALE = """
from resource import getrusage, RUSAGE_SELF
from benchmarks.stepping import batch_steps
from benchmarks.timing import median_rates
batch_steps({game!r}, 2, 256)()
before = getrusage(RUSAGE_SELF).ru_maxrss
run = batch_steps({game!r}, 2, {tables})
for _ in range(10):  # Until games end, and the tables are out of step.
    run()
rate = median_rates({{"": run}}, rounds=3)[""]
print(f"{{1e9 / rate:.0f}} ns a step, {{(getrusage(RUSAGE_SELF).ru_maxrss - before) / 1024:.0f}} MB")
"""


def python(*arguments: str, **environment: str) -> tuple[float, str]:
    started = time.perf_counter()
    said = subprocess.check_output([sys.executable, *arguments], env={**os.environ, **environment}, text=True)
    return time.perf_counter() - started, said.strip()


def median_seconds(*arguments: str) -> float:
    return statistics.median(python(*arguments)[0] for _ in range(5))


def cold_seconds(*arguments: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return python(*arguments, NUMBA_CACHE_DIR=empty)[0]


def main() -> None:
    print(f"sellsword --help: {median_seconds('-m', 'sellsword_training.cli', '--help'):.2f} s")
    for game in newest_games():
        code = FIRST_STEP.format(game=game)
        cold = cold_seconds("-c", code)
        print(
            f"{game}: import to first step: {median_seconds('-c', code):.2f} s, and {cold:.0f} s the first time"
        )
        for command in (["eval", game, "ppo", "--games=40"], ["compile", game]):
            seconds = cold_seconds("-m", "sellsword_training.cli", *command)
            print(f"sellsword {' '.join(command)}: {seconds:.0f} s the first time")
        for tables in (1000, 10_000, 100_000):
            print(
                f"{game}: {tables:,} tables: {python('-c', SCALE.format(game=game, tables=tables))[1]}",
                flush=True,
            )


if __name__ == "__main__":
    main()
