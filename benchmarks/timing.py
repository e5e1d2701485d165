"""Timing several workloads in turn, so that a slow spell of the machine falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping

# Does a little work, and returns how many steps that was.
Workload = Callable[[], int]

ROUNDS = 5
SECONDS = 0.7


def median_rates(workloads: Mapping[str, Workload], rounds: int = ROUNDS) -> dict[str, float]:
    return {name: statistics.median(found) for name, found in rates_by_round(workloads, rounds).items()}


def rates_by_round(
    workloads: Mapping[str, Workload], rounds: int, seconds: float = SECONDS
) -> dict[str, list[float]]:
    """Steps per second, warm."""
    for workload in workloads.values():
        workload()
    rates: dict[str, list[float]] = {name: [] for name in workloads}
    for _ in range(rounds):
        for name, workload in workloads.items():
            steps, started = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - started) < seconds:
                steps += workload()
            rates[name].append(steps / elapsed)
    return rates


def show(what: str, rate: float, peer: str = "", peer_rate: float | None = None) -> None:
    beside = "" if peer_rate is None else f"{rate / peer_rate:8.2f} x {peer}"
    print(f"{what:52}{rate:14,.0f} /s{beside}", flush=True)
