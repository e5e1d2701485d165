"""`search`: information-set Monte Carlo search, for any game.

Each playout deals the hidden cards anew from the seat's view, plays one candidate action, and finishes the
game with the game's heuristic, or at random if it has none. The budget is spent by sequential halving: all
candidates are tried on the same deals, the worse half is dropped, and so on until one is left.
"""

import numpy as np

from sellsword.agents.protocol import BatchAgent, random_words
from sellsword.kernel import flow
from sellsword.kernel.arrays import Array
from sellsword.kernel.chance import scramble
from sellsword.kernel.checks import integer
from sellsword.kernel.compiler import rule
from sellsword.kernel.table import Table, is_over, offer_at
from sellsword.kernel.turns import Turns

DEFAULT_PLAYOUTS = 1000
MAX_PLAYOUTS = 10_000_000

# A game that would never end must not hold up the search.
LONGEST_PLAYOUT = 2000

# Where wins are rare or certain, progress still tells playouts apart.
PROGRESS_WEIGHT = 1.0


class SearchAgent(BatchAgent):
    def __init__(self, playouts: int = DEFAULT_PLAYOUTS) -> None:
        self.playouts = integer(playouts, "the number of playouts", 1, MAX_PLAYOUTS)
        self.name = f"search-v0:{self.playouts}"

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        actions = np.empty(len(turns), np.int64)
        words = random_words(rng, len(turns))
        worlds = np.zeros(2, turns.spec.dtype)
        candidates = np.zeros(len(turns.spec.actions), np.int64)
        totals = np.zeros(len(turns.spec.actions))
        # Compiled code can't be interrupted, so come back often enough for Ctrl-C.
        for places, part in turns.parts(max(1, 20_000 // self.playouts)):
            part.run(
                choose_by_search, words[places], self.playouts, worlds, candidates, totals, actions[places]
            )
        return actions


def choose_by_search(
    rows: Array,
    tables: Array,
    words: Array,
    playouts: int,
    worlds: Array,
    candidates: Array,
    totals: Array,
    actions: Array,
) -> None:
    for place, row in enumerate(rows):
        alive = tables[row].offered
        _line_up(tables[row], candidates, totals)
        seed, budget = words[place], playouts
        while alive > 1:
            # With too small a budget, each candidate still gets one playout.
            for _ in range(max(1, budget // (alive * _halvings(alive)))):
                seed = scramble(seed)
                worlds[0] = tables[row]
                flow.deal_hidden_anew(worlds[0], tables[row].seat, seed)
                for candidate in range(alive):
                    worlds[1] = worlds[0]
                    totals[candidate] += _play_out(worlds[1], candidates[candidate])
                budget -= alive
            _sort_best_first(candidates, totals, alive)
            alive = (alive + 1) // 2
        actions[place] = candidates[0]


@rule
def _line_up(table: Table, candidates: Array, totals: Array) -> None:
    for place in range(table.offered):
        candidates[place], totals[place] = offer_at(table, place), 0.0


@rule
def _halvings(candidates: int) -> int:
    halvings = 1
    while 2**halvings < candidates:
        halvings += 1
    return halvings


@rule
def _play_out(world: Table, action: int) -> float:
    seat = world.seat
    world.max_steps = min(world.max_steps, world.steps + LONGEST_PLAYOUT)
    flow.advance(world, action)
    while not is_over(world):
        flow.advance(world, flow.heuristic(world))
    return float(flow.payoff(world, seat) + PROGRESS_WEIGHT * flow.progress(world))


@rule
def _sort_best_first(candidates: Array, totals: Array, alive: int) -> None:
    for placed in range(1, alive):
        place = placed
        while place > 0 and totals[place - 1] < totals[place]:
            totals[place - 1], totals[place] = totals[place], totals[place - 1]
            candidates[place - 1], candidates[place] = candidates[place], candidates[place - 1]
            place -= 1
