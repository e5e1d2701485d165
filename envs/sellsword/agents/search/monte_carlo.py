"""`search`: information-set Monte Carlo search, for any game.

Each playout deals the hidden cards anew from the seat's view, plays one candidate action, and goes on with the
game's heuristic, or at random if it has none. All candidates are tried on the same deals, and scored by their
gain over the heuristic's own choice. The budget is spent by sequential halving: the worse half of the
candidates is dropped again and again. The last one is played if its gain stands out from the noise.
"""

import math
from typing import Any

import numpy as np

from sellsword.agents.base import BatchAgent, random_words
from sellsword.engine import flow
from sellsword.engine.turns import Turns
from sellsword.kernel.chance import scramble
from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.record import record_dtype
from sellsword.kernel.table import Table, is_over, offer_at
from sellsword.support.arrays import Array
from sellsword.support.checks import integer

DEFAULT_PLAYOUTS = 1000
MAX_PLAYOUTS = 10_000_000

# A game that would never end must not hold up the search.
LONGEST_PLAYOUT = 2000

# How many standard errors of gain it takes to overrule a heuristic. Most gains found with fewer are luck.
EVIDENCE = 1.5

# Compiled code can't be interrupted, so it comes back after this many playouts, for Ctrl-C.
_PLAYOUTS_AT_A_TIME = 4000

_CANDIDATE = record_dtype([("action", np.int64), ("gain", np.float64), ("squared_gain", np.float64)])

# How far the search has come. `turn` is its index among the turns, and `deals_left` are those of this halving.
_COUNTS = ("turn", "usual", "alive", "budget", "deals", "halvings_left", "deals_left")
_SEARCH = record_dtype([*((name, np.int64) for name in _COUNTS), ("seed", np.uint64)])


class SearchAgent(BatchAgent):
    built_in = True

    def __init__(self, playouts: int = DEFAULT_PLAYOUTS) -> None:
        self.playouts = integer(playouts, "the number of playouts", 1, MAX_PLAYOUTS)
        self.name = f"search-v0:{self.playouts}"

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        spec, actions, words = turns.spec, np.empty(len(turns), np.int64), random_words(rng, len(turns))
        scratch = np.zeros(1, _SEARCH), np.zeros(2, spec.dtype), np.zeros(len(spec.actions) + 1, _CANDIDATE)
        evidence = EVIDENCE if spec.heuristic else 0.0
        while not turns.run(search_on, words, self.playouts, evidence, *scratch, actions):
            pass
        return actions


def search_on(
    rows: Array,
    tables: Array,
    words: Array,
    playouts: int,
    evidence: float,
    searches: Array,
    worlds: Array,
    candidates: Array,
    actions: Array,
) -> bool:
    """Go on for a while. Returns whether all `actions` have been chosen."""
    search, played = searches[0], 0
    while search.turn < len(rows) and played < _PLAYOUTS_AT_A_TIME:
        table = tables[rows[search.turn]]
        if not search.halvings_left:
            search.seed, search.budget, search.deals = words[search.turn], playouts, 0
            _imagine(worlds, table, search.seed)
            search.usual = flow.heuristic(worlds[0])
            search.alive = _list_candidates(table, search.usual, candidates)
            search.halvings_left = _halvings(search.alive + 1)
        if search.halvings_left:
            played += search.alive + 1
            _try_one_deal(search, table, worlds, candidates)
        if not search.halvings_left:
            best = candidates[0]
            noise = math.sqrt(max(best.squared_gain - best.gain**2 / max(search.deals, 1), 0.0))
            actions[search.turn] = (
                best.action if search.alive and best.gain > evidence * noise else search.usual
            )
            search.turn += 1
    return bool(search.turn == len(rows))


@rule
def _try_one_deal(search: Any, table: Table, worlds: Array, candidates: Array) -> None:
    if not search.deals_left:  # With too small a budget, each candidate still gets one playout.
        search.deals_left = max(1, search.budget // ((search.alive + 1) * search.halvings_left))
    search.seed = scramble(search.seed)
    _imagine(worlds, table, search.seed)
    _compare(worlds, search.usual, candidates, search.alive)
    search.budget -= search.alive + 1
    search.deals, search.deals_left = search.deals + 1, search.deals_left - 1
    if not search.deals_left:
        _sort_best_first(candidates, search.alive)
        search.alive, search.halvings_left = (search.alive + 1) // 2, search.halvings_left - 1


@rule
def _imagine(worlds: Array, table: Table, seed: np.uint64) -> None:
    """Make the first world a table that the acting seat can't tell from the real one."""
    worlds[0] = table
    flow.deal_hidden_anew(worlds[0], table.seat, seed)


@rule
def _list_candidates(table: Table, usual: int, candidates: Array) -> int:
    rivals = 0
    for index in range(table.offered):
        if offer_at(table, index) != usual:
            candidate = candidates[rivals]
            candidate.action, candidate.gain, candidate.squared_gain = offer_at(table, index), 0.0, 0.0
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
    for index in range(alive):
        candidate = candidates[index]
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
        index, candidates[spare] = placed, candidates[placed]
        while index > 0 and candidates[index - 1].gain < candidates[spare].gain:
            candidates[index] = candidates[index - 1]
            index -= 1
        candidates[index] = candidates[spare]
