"""One run on several cores: the speed of two workers, what doesn't parallelise, and what is sent."""

import math
import statistics
import tempfile
import time
from collections import defaultdict

from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor

from benchmarks.timing import show
from benchmarks.training import update
from sellsword_training import SelfPlayPPO, train
from sellsword_training.distributed.workers import Workers
from sellsword_training.runs import running
from sellsword_training.runs.train import _plan

QUICK, LONG = "condottiere-quick", "condottiere-base"
# The teacher would be asked for all of so short a part of the run.
SETTINGS = {"device": "cpu", "teacher": None, "eval_games": 0, "final_eval_games": 0}
WIDER = {"tables": 8192, "minibatch": 8192}
ROUNDS = 15


class InTurn(BaseCallback):
    """Times a run's updates, and between them those of one process, so that a slow spell falls on all alike."""

    def __init__(self, recipe: str, updates: int) -> None:
        super().__init__()
        self.recipe, self.updates = recipe, updates  # In each turn.

    def _on_training_start(self) -> None:
        self.rates, self.sent, self.rollouts = defaultdict(list), [], 0
        self.bytes, post = 0, self.model.workers._post

        def counting(message: Tensor) -> Tensor:
            self.bytes += message.nbytes
            return post(message)

        self.model.workers._post = counting
        self.alone = [SelfPlayPPO(self.recipe, threads=threads, **SETTINGS) for threads in (1, 2)]

    def _on_rollout_start(self) -> None:
        rounds, place = divmod(self.rollouts, self.updates)
        self.rollouts, workers = self.rollouts + 1, self.model.workers
        if place:
            return
        if rounds:
            seconds, steps = time.perf_counter() - self.started, self.num_timesteps - self.steps
            self.rates["two workers"].append(steps / seconds)
            self.sent.append(self.bytes / self.updates)
            for name, model in zip(("one thread", "two threads"), self.alone, strict=True):
                self.rates[name].append(self.rate_of(model) if workers.is_first else 0)
            workers.gather(None)  # The other worker sleeps until here.
            self.rates["two separate runs"].append(sum(workers.gather(self.rate_of(self.alone[0]))))
        self.started, self.steps, self.bytes = time.perf_counter(), self.num_timesteps, 0

    def _on_step(self) -> bool:
        return len(self.sent) <= ROUNDS

    def rate_of(self, model: SelfPlayPPO) -> float:
        started = time.perf_counter()
        return sum(update(model) for _ in range(self.updates)) / (time.perf_counter() - started)


class FirstOf(Workers):
    """The first of many workers, whose exchanges take no time. It has the costliest of Muon's matrices."""

    def __init__(self, size: int) -> None:
        self.size = size

    def gather(self, value: object) -> list[object]:
        return [value] * self.size

    def add_up(self, tensor: object) -> None:
        tensor *= self.size


class Stopwatch(BaseCallback):
    """The times of a run's updates, with its logging between them."""

    def __init__(self, updates: int) -> None:
        super().__init__()
        self.updates, self.times = updates, []

    def _on_rollout_start(self) -> None:
        self.times.append(time.perf_counter())

    def _on_step(self) -> bool:
        return len(self.times) <= self.updates


def seconds_an_update(recipe: str, workers: int, updates: int, **changes: object) -> float:
    """How long the busiest of so many workers needs."""
    watch = Stopwatch(updates + 1)
    with tempfile.TemporaryDirectory() as folder:
        job = _plan(recipe, folder, False, SETTINGS | {"threads": 1} | changes, watch, False)
        running._take_part(job, True, (), FirstOf(workers))
    return (watch.times[-1] - watch.times[1]) / updates


def measure_two_workers(recipe: str, updates: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        train(recipe, folder, quiet=True, workers=2, callback=(timer := InTurn(recipe, updates)), **SETTINGS)
    rates = {name: found[1:] for name, found in timer.rates.items()}  # The first round warms up.
    for name, found in rates.items():
        show(f"{recipe}: {name}", statistics.median(found))
    # Two separate runs exchange nothing, so they show what the machine's second core is worth.
    pairs = [
        ("two workers", "one thread"),
        ("two workers", "two threads"),
        ("two separate runs", "one thread"),
    ]
    for name, peer in pairs:
        ratios = [two / one for two, one in zip(rates[name], rates[peer], strict=True)]
        low, middle, high = statistics.quantiles(ratios)
        print(f"{name} are {middle:.2f} x {peer}, with quartiles of {low:.2f} and {high:.2f}")
    print(f"the first sends {statistics.median(timer.sent) / 1e6:.1f} MB for each update")


def project(recipe: str, updates: int, **changes: object) -> None:
    """Amdahl's serial share is the one that gives the time of one of 64 workers."""
    rounds = [
        {n: seconds_an_update(recipe, n, updates * math.isqrt(n), **changes) for n in (1, 16, 64)}
        for _ in range(3)
    ]
    gains = {n: statistics.median(one[1] / one[n] for one in rounds) for n in (16, 64)}
    serial = (64 / gains[64] - 1) / 63
    print(
        f"{recipe} {changes or 'as it is'}: {serial:.1%} doesn't parallelise. Without exchanges, that projects to "
        f"{gains[16]:.1f} x one thread on 16 cores, and {gains[64]:.1f} x on 64"
    )


if __name__ == "__main__":
    measure_two_workers(QUICK, 4)
    measure_two_workers(LONG, 1)
    project(QUICK, 3)
    project(QUICK, 1, **WIDER)
    project(LONG, 1)
