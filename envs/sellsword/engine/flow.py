"""The course of any game, in compiled code: deal, offer, apply, and take the moves that need no asking."""

from typing import Any

import numpy as np

from sellsword.kernel.bits import bit, count, has
from sellsword.kernel.chance import scramble
from sellsword.kernel.jit.compiler import hook, rule
from sellsword.kernel.jit.prefetch import prefetch
from sellsword.kernel.observation import Observation
from sellsword.kernel.table import Status, Table, all_seats, is_over, offer_at, withdraw_offers
from sellsword.support.arrays import Array


@hook
def set_up(table: Table) -> None: ...
@hook
def offer_actions(table: Table) -> None: ...
@hook
def apply(table: Table, action: int) -> None: ...
@hook
def observe(table: Table, seat: int, out: Observation) -> None: ...
@hook
def resample(table: Table, seat: int) -> None: ...
@hook
def rewind(table: Table, seats: Array, actions: Array) -> Any: ...
@hook
def heuristic(table: Table) -> Any: ...
@hook
def progress(table: Table) -> Any: ...
@hook
def stage(table: Table) -> Any: ...


@rule
def deal(table: Table, seed: np.uint64) -> None:
    table.rng = scramble(seed)
    set_up(table)
    run_to_decision(table)


@rule
def advance(table: Table, action: int) -> None:
    apply(table, action)
    table.steps += 1
    run_to_decision(table)
    if table.steps >= table.max_steps and not is_over(table):
        truncate(table)


@rule
def truncate(table: Table) -> None:
    table.status = Status.TRUNCATED
    withdraw_offers(table)


@rule
def forfeit(table: Table) -> None:
    """End the game as the worst loss for the seat to act."""
    table.winners = 0 if table.cooperative else all_seats(table) - bit(table.seat)
    table.status = Status.FORFEITED
    withdraw_offers(table)


@rule
def payoff(table: Table, seat: int) -> float:
    """A team gets 1 for a win. Among rivals a sole winner gets 1, and the rewards sum to zero."""
    won = 1.0 if has(table.winners, seat) else 0.0
    if table.cooperative or table.winners == 0:
        return won
    return (table.num_players * won / count(table.winners) - 1) / (table.num_players - 1)


@rule
def run_to_decision(table: Table) -> None:
    refresh_offers(table)
    while is_forced(table):
        apply(table, offer_at(table, 0))
        refresh_offers(table)


@rule
def is_forced(table: Table) -> bool:
    """A decision with one legal action is taken by the rules."""
    return table.offered == 1 and not table.always_ask


@rule
def refresh_offers(table: Table) -> None:
    withdraw_offers(table)
    table.always_ask = False
    if not is_over(table):
        offer_actions(table)


@rule
def is_legal(table: Table, action: int) -> bool:
    return 0 <= action < len(table.is_offered) and table.is_offered[action] != 0


@rule
def deal_hidden_anew(table: Table, seat: int, seed: np.uint64) -> None:
    table.rng = scramble(scramble(seed))  # Not the stream that deals a game from the same seed.
    resample(table, seat)
    table.offers.fill(0)
    refresh_offers(table)


@rule
def take_back(table: Table, seats: Array, actions: Array) -> int:
    """Undo as many of these last moves as the game can, and return their number."""
    undone: int = rewind(table, seats, actions)
    table.steps -= undone
    run_to_decision(table)
    return undone


@rule
def fill_observation(table: Table, seat: int, out: Observation) -> None:
    prefetch(table, 1, 0, 2)
    out.vector.fill(0)
    observe(table, seat, out)
    prefetch(table, 1, 1, 2)


@rule
def fill_mask(table: Table, mask: Array) -> None:
    for action in range(len(table.is_offered)):
        mask[action] = table.is_offered[action]
