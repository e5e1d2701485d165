"""The agents that need no training and no search: `random` and each game's `heuristic`."""

from collections.abc import Callable

import numpy as np

from sellsword.agents.base import BatchAgent, random_words
from sellsword.engine import flow
from sellsword.engine.turns import Turns
from sellsword.kernel.chance import scale_below
from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.table import Table, offer_at
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError


class RandomAgent(BatchAgent):
    """Every legal action is equally likely."""

    name = "random"
    built_in = True

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        actions = np.empty(len(turns), np.int64)
        turns.run(choose_at_random, random_words(rng, len(turns)), actions)
        return actions

    def logits_function(self, history: int) -> Callable[..., tuple[Array, None]]:
        return lambda observations, masks, *history: (np.zeros(masks.shape), None)

    def probabilities_batch(self, turns: Turns) -> Array:
        masks = turns.masks
        probabilities: Array = masks / masks.sum(axis=1, keepdims=True)
        return probabilities


class HeuristicAgent(BatchAgent):
    name = "heuristic-v0"
    built_in = is_deterministic = True

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        actions = np.empty(len(turns), np.int64)
        if turns.spec.heuristic is None:
            raise InputError(f"{turns.spec.name} has no heuristic")
        turns.run(choose_by_heuristic, actions)
        return actions


@rule
def random_offer(table: Table, word: np.uint64) -> int:
    return offer_at(table, scale_below(word, table.offered))


def choose_at_random(rows: Array, tables: Array, words: Array, actions: Array) -> None:
    for index, row in enumerate(rows):
        actions[index] = random_offer(tables[row], words[index])


def choose_by_heuristic(rows: Array, tables: Array, actions: Array) -> None:
    for index, row in enumerate(rows):
        actions[index] = flow.heuristic(tables[row])
