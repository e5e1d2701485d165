"""How many workers a run gets."""

import threading

from torch import distributed

from sellsword.support.checks import InputError
from sellsword.support.machine import available_cores, memory_limit
from sellsword_training.distributed.local import loopback
from sellsword_training.distributed.torchrun import torchrun_launch
from sellsword_training.ppo.building import find_device
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.runs.memory import PROCESS_BYTES

_FEWEST_STEPS = 5_000_000  # A shorter run would not win back the seconds that a worker takes to start.
_FEWEST_TABLES = 128  # For each worker. With fewer, most of its time is Python's own.


def count_workers(recipe: Recipe, stored: int, has_user_code: bool) -> int:
    """A run that goes on keeps its `stored` count, since another would play other games. A new one has 0."""
    if launch := torchrun_launch():
        if recipe.workers not in (0, launch.size):
            raise InputError(
                f"torchrun has started {launch.size} processes, and the recipe has workers = {recipe.workers}: "
                "set workers=0"
            )
        if launch.size > recipe.most_workers:
            raise InputError(
                f"torchrun has started {launch.size} processes, and the recipe's tables and minibatch are enough "
                f"for {recipe.most_workers}: raise them"
            )
        return launch.size
    if recipe.workers:
        return recipe.workers
    # A user's code may count on being alone, so it is never copied unasked.
    return 1 if has_user_code or not _can_start_workers() else stored or _default_workers(recipe)


def _can_start_workers() -> bool:
    """A process has one group of workers at a time, which other threads, or an outer run, may want."""
    is_free = distributed.is_available() and not distributed.is_initialized()
    return is_free and threading.current_thread() is threading.main_thread() and loopback() is not None


def _default_workers(recipe: Recipe) -> int:
    """Workers are faster than threads."""
    if recipe.threads or recipe.total_steps < _FEWEST_STEPS or find_device(recipe.device).type != "cpu":
        return 1
    in_half_the_memory = min(memory_limit() / 2 / PROCESS_BYTES, recipe.most_workers)
    return max(1, min(available_cores(), recipe.tables // _FEWEST_TABLES, int(in_half_the_memory)))
