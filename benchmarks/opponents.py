"""A learner's steps a second among agents, at four seats and on one thread.

python -m benchmarks.opponents
"""

from collections.abc import Iterator
from itertools import product

import gymnasium
import numpy as np
from threadpoolctl import threadpool_limits

import sellsword  # noqa: F401 (it registers the ids)
from benchmarks.timing import Workload, median_rates, show

GAMES = {"Condottiere": "opponents", "SamuraiSpirit": "teammates"}
AGENTS = ("ppo-v1", "heuristic-v0")
FORMS = {"gymnasium.make": 0, "make_vec, 8 tables": 8, "make_vec, 1,024 tables": 1024}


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


def workload(name: str) -> Workload:
    """The steps of a learner that plays at random."""
    game, agent, form = name.split(": ")
    steps = vector_steps(game, agent, FORMS[form]) if FORMS[form] else plain_steps(game, agent)
    for _ in range(40):  # Until games end, and the tables are out of step.
        next(steps)
    return steps.__next__


if __name__ == "__main__":
    threadpool_limits(1)
    for name in map(": ".join, product(GAMES, AGENTS, FORMS)):
        show(name, median_rates({name: workload(name)})[name])
