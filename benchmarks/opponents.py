"""A learner's steps a second among agents, at four seats and on one thread, beside those of the first release.

python -m benchmarks.opponents
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path

import gymnasium
import numpy as np
from threadpoolctl import threadpool_limits

import sellsword  # noqa: F401 (it registers the ids)
from benchmarks.timing import Workload, rates_by_round

RELEASE = "1d9a1a1"
ROOT = Path(__file__).parents[1]
GAMES = {"Condottiere": "opponents", "SamuraiSpirit": "teammates"}
AGENTS = ("ppo-v0", "heuristic-v0")
FORMS = {"gymnasium.make": 0, "make_vec, 8 tables": 8, "make_vec, 1,024 tables": 1024}
SECONDS = 0.1  # Of one call, so that asking another process for it costs next to nothing.
ROUNDS = 35  # Many short ones, so that the two calls in each meet the machine in the same state.


def plain_steps(game: str, agent: str) -> Iterator[int]:
    env, rng = gymnasium.make(f"sellsword/{game}-v0", **{GAMES[game]: agent}), np.random.default_rng(0)
    info = env.reset(seed=0)[1]
    while True:
        legal = info["action_mask"].nonzero()[0]
        _, _, terminated, truncated, info = env.step(legal[int(rng.random() * len(legal))])
        if terminated or truncated:
            info = env.reset()[1]
        yield 1


def vector_steps(game: str, agent: str, tables: int) -> Iterator[int]:
    envs = gymnasium.make_vec(f"sellsword/{game}-v0", tables, **{GAMES[game]: agent})
    masks, rng = envs.reset(seed=0)[1]["action_mask"], np.random.default_rng(0)
    while True:
        masks = envs.step((masks + rng.random(masks.shape, np.float32)).argmax(axis=1))[-1]["action_mask"]
        yield tables


@cache
def workload(name: str) -> Workload:
    """The learner plays at random."""
    game, agent, form = name.split(": ")
    steps = vector_steps(game, agent, FORMS[form]) if FORMS[form] else plain_steps(game, agent)
    for _ in range(40):  # Until games end, and the tables are out of step.
        next(steps)

    def run() -> int:
        done, end = 0, time.perf_counter() + SECONDS
        while time.perf_counter() < end:
            done += next(steps)
        return done

    return run


@contextmanager
def released() -> Iterator[subprocess.Popen[str]]:
    """This file's workloads on the release's code, which is kept so that it compiles only once."""
    folder = Path(sys.prefix, f"sellsword-{RELEASE}")
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", f"--prefix={folder.name}/", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder.parent], input=archive, check=True)
    command = [sys.executable, "-m", "benchmarks.opponents", "--serve"]
    environment = {**os.environ, "PYTHONPATH": str(folder / "envs")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes) as process:
        yield process


def in_process(process: subprocess.Popen[str], name: str) -> Workload:
    def run() -> int:
        print(name, file=process.stdin, flush=True)
        return int(process.stdout.readline())

    return run


def main() -> None:
    with released() as release:
        for name in map(": ".join, product(GAMES, AGENTS, FORMS)):
            both = {"now": workload(name), "then": in_process(release, name)}
            now, then = map(np.array, rates_by_round(both, ROUNDS, SECONDS).values())
            low, factor, high = np.percentile(now / then, [25, 50, 75])
            print(
                f"{name:52}{np.median(now):14,.0f} /s{factor:8.2f} x the first release's {np.median(then):,.0f}"
                f" (middle half: {low:.2f} to {high:.2f})",
                flush=True,
            )


if __name__ == "__main__":
    threadpool_limits(1)
    if "--serve" in sys.argv:
        for line in sys.stdin:
            print(workload(line.strip())(), flush=True)
    else:
        main()
