"""Whether a recipe fits in memory, found out before any is used."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import torch

from sellsword.support.checks import InputError
from sellsword.support.machine import memory_limit
from sellsword_training.distributed.torchrun import torchrun_launch
from sellsword_training.recipes.recipe import Recipe

PROCESS_BYTES = 2**29  # What Python, Numba and torch take before any training.
_LOG_BYTES = 2**13  # The moves of one table's game, and their copies in a save.


def memory_needed(recipe: Recipe) -> dict[str, int]:
    """About how many bytes a run takes at its peak, by the settings that would lower each part."""
    spec, layers = recipe.spec, recipe.shape.layer_sizes()
    seats = max(spec.parse_options(one).num_players for one in recipe.table_options(done=0))
    open_decisions = recipe.tables * (1 if spec.cooperative else seats)
    decisions = min(recipe.tables * recipe.rollout_steps, recipe.total_steps + recipe.tables) + open_decisions
    inputs = spec.layout.size + recipe.shape.secrets_size
    decision = 4 * (inputs + recipe.history) + len(spec.actions) + spec.dtype.itemsize + 120
    weights = 4 * (sum(map(math.prod, layers)) + recipe.shape.secrets_size * sum(recipe.value_layers[:1]))
    activations = 8 * (inputs + sum(outputs for _, outputs in layers) + 4 * len(spec.actions))
    activations += 8 * layers[0][0] * bool(recipe.seat_encoder)
    activations += 80 * recipe.seat_tokens * seats
    snapshots = min(recipe.pool_snapshots + 1, recipe.total_steps // recipe.snapshot_every)
    # A save holds about three copies of the tables and the open decisions, and of the weights with two moments.
    return {
        "tables or rollout_steps": decisions * decision,
        "tables": recipe.tables * (5 * spec.dtype.itemsize + 3 * decision + _LOG_BYTES)
        + 3 * open_decisions * decision,
        "minibatch or tables": max(min(recipe.minibatch, decisions), open_decisions // 2) * activations,
        "the network's widths": 10 * weights,
        "pool_snapshots": snapshots * weights,
    }


def total_memory(recipe: Recipe, workers: int) -> int:
    """The bytes for all the workers. They share out the tables, but each has the networks."""
    parts = memory_needed(recipe)
    each = PROCESS_BYTES + parts["the network's widths"] + parts["pool_snapshots"]
    return PROCESS_BYTES + sum(parts.values()) + (workers - 1) * each


def check_memory(recipe: Recipe, workers: int = 1) -> None:
    """Under torchrun, only this machine's workers count."""
    local = launch.local_size if (launch := torchrun_launch()) else workers
    total = total_memory(recipe, workers) * local // workers
    if total > memory_limit() >= total_memory(recipe, 1):
        raise InputError(f"{local} workers need about {total / 2**30:.1f} GiB of memory: lower workers")
    if total <= memory_limit():
        needed = sum(memory_needed(recipe).values()) // workers
        with suppress(MemoryError):
            np.empty(
                needed, np.uint8
            )  # It is never touched, so this only asks whether the process may have it.
            return
    raise _too_large(recipe)


@contextmanager
def explaining_lack_of_memory(recipe: Recipe) -> Iterator[None]:
    """Name the setting to lower if the estimate was too low, or if a GPU's memory runs out."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or "CPUAllocator" in str(error):
            raise _too_large(recipe) from error
        if isinstance(error, torch.OutOfMemoryError):  # The rollouts stay in the machine's memory.
            raise InputError(
                "the GPU's memory is full: lower minibatch, tables, pool_snapshots or the network's size, "
                "or choose another device"
            ) from error
        raise


def _too_large(recipe: Recipe) -> InputError:
    parts = memory_needed(recipe)
    return InputError(
        f"the recipe needs about {(sum(parts.values()) + PROCESS_BYTES) / 2**30:.1f} GiB of memory, "
        f"which this process can't have: lower {max(parts, key=parts.__getitem__)}"
    )
