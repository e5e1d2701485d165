"""`search`: information-set Monte Carlo search, for any game.

Each playout deals the hidden cards anew from the seat's view, plays one candidate action, and goes on with the
game's heuristic, or at random if it has none. All candidates are tried on the same deals, and scored by their
gain over the heuristic's own choice. The budget is spent by sequential halving: the worse half of the
candidates is dropped again and again. The last one is played if its gain stands out from the noise.
"""

import math

import numpy as np

from sellsword.agents.protocol import BatchAgent, random_words
from sellsword.engine import flow
from sellsword.engine.turn import Turns
from sellsword.kernel.chance import scramble
from sellsword.kernel.compiler import rule
from sellsword.kernel.table import Table, is_over, offer_at, record_dtype
from sellsword.support.arrays import Array
from sellsword.support.checks import integer

DEFAULT_PLAYOUTS = 1000
MAX_PLAYOUTS = 10_000_000

# A game that would never end must not hold up the search.
LONGEST_PLAYOUT = 2000

# How many standard errors of gain it takes to overrule a heuristic. Most gains found with fewer are luck.
EVIDENCE = 1.5

_CANDIDATE = record_dtype([("action", np.int64), ("gain", np.float64), ("squared_gain", np.float64)])


class SearchAgent(BatchAgent):
    def __init__(self, playouts: int = DEFAULT_PLAYOUTS) -> None:
        self.playouts = integer(playouts, "the number of playouts", 1, MAX_PLAYOUTS)
        self.name = f"search-v0:{self.playouts}"

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        actions, words = np.empty(len(turns), np.int64), random_words(rng, len(turns))
        room = np.zeros(2, turns.spec.dtype), np.zeros(len(turns.spec.actions) + 1, _CANDIDATE)
        evidence = EVIDENCE if turns.spec.heuristic else 0.0
        # Compiled code can't be interrupted, so come back often enough for Ctrl-C.
        for places, part in turns.parts(max(1, 20_000 // self.playouts)):
            part.run(choose_by_search, words[places], self.playouts, evidence, *room, actions[places])
        return actions


def choose_by_search(
    rows: Array,
    tables: Array,
    words: Array,
    playouts: int,
    evidence: float,
    worlds: Array,
    candidates: Array,
    actions: Array,
) -> None:
    for place, row in enumerate(rows):
        seed, budget, deals = words[place], playouts, 0
        _imagine(worlds, tables[row], seed)
        usual = flow.heuristic(worlds[0])
        alive = _line_up(tables[row], usual, candidates)
        for halvings_left in range(_halvings(alive + 1), 0, -1):
            # With too small a budget, each candidate still gets one playout.
            for _ in range(max(1, budget // ((alive + 1) * halvings_left))):
                seed = scramble(seed)
                _imagine(worlds, tables[row], seed)
                _compare(worlds, usual, candidates, alive)
                budget, deals = budget - alive - 1, deals + 1
            _sort_best_first(candidates, alive)
            alive = (alive + 1) // 2
        best = candidates[0]
        noise = math.sqrt(max(best.squared_gain - best.gain**2 / max(deals, 1), 0.0))
        actions[place] = best.action if alive and best.gain > evidence * noise else usual


@rule
def _imagine(worlds: Array, table: Table, seed: np.uint64) -> None:
    """Make the first world a table that the acting seat can't tell from the real one."""
    worlds[0] = table
    flow.deal_hidden_anew(worlds[0], table.seat, seed)


@rule
def _line_up(table: Table, usual: int, candidates: Array) -> int:
    rivals = 0
    for place in range(table.offered):
        if offer_at(table, place) != usual:
            candidate = candidates[rivals]
            candidate.action, candidate.gain, candidate.squared_gain = offer_at(table, place), 0.0, 0.0
            rivals += 1
    return rivals


@rule
def _halvings(actions: int) -> int:
    halvings = 0
    while 2**halvings < actions:
        halvings += 1
    return halvings


@rule
def _compare(worlds: Array, usual: int, candidates: Array, alive: int) -> None:
    usual_value = _play_out(worlds, usual)
    for place in range(alive):
        candidate = candidates[place]
        gain = _play_out(worlds, candidate.action) - usual_value
        candidate.gain += gain
        candidate.squared_gain += gain**2


@rule
def _play_out(worlds: Array, action: int) -> float:
    """The value of `action` in the first world, played out in the second to the end of the game or stage."""
    worlds[1] = worlds[0]
    world = worlds[1]
    seat, stage = world.seat, flow.stage(world)
    world.max_steps = min(world.max_steps, world.steps + LONGEST_PLAYOUT)
    flow.advance(world, action)
    while not is_over(world) and flow.stage(world) == stage:
        flow.advance(world, flow.heuristic(world))
    undecided = 0.5 if world.cooperative else 0.0
    return float(flow.progress(world) + (flow.payoff(world, seat) if is_over(world) else undecided))


@rule
def _sort_best_first(candidates: Array, alive: int) -> None:
    spare = len(candidates) - 1
    for placed in range(1, alive):
        place, candidates[spare] = placed, candidates[placed]
        while place > 0 and candidates[place - 1].gain < candidates[spare].gain:
            candidates[place] = candidates[place - 1]
            place -= 1
        candidates[place] = candidates[spare]
