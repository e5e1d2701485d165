"""The compiled loops that `State` and `Batch` call. They trust their arguments."""

from enum import IntEnum

import numpy as np

from sellsword.engine import flow
from sellsword.kernel.chance import following_seed
from sellsword.kernel.jit.compiler import holding_the_gil, rule
from sellsword.kernel.table import NONE, Status, is_over
from sellsword.support.arrays import Array

ILLEGAL = -2
DEAL = -1  # In place of an action, for `step_tables`.


class Cause(IntEnum):
    """The cause of a game's end. These also take the place of an action."""

    RULES = -2
    FORFEIT = -3
    TRUNCATION = -4


@holding_the_gil
def deal_one(tables: Array, seed: np.uint64) -> None:
    flow.deal(tables[0], seed)


@holding_the_gil
def play_one(tables: Array, action: int) -> int:
    """Play an action, and return the next seat, `NONE` at the end, or `ILLEGAL`. `NONE` starts a position."""
    table = tables[0]
    if action == NONE:
        flow.run_to_decision(table)
    elif flow.is_legal(table, action):
        flow.advance(table, action)
    else:
        return ILLEGAL
    return NONE if is_over(table) else int(table.seat)


@holding_the_gil
def play_one_move(tables: Array, action: int, is_a_decision: bool) -> int:
    """Play a legal action and no more. Returns the action that the rules would take next, or `NONE`."""
    table = tables[0]
    flow.apply(table, action)
    table.steps += 1 if is_a_decision else 0
    flow.refresh_offers(table)
    return int(table.offers[0]) if flow.is_forced(table) else NONE


@holding_the_gil
def observe_one(tables: Array, seat: int, observation: Array, no_records: Array, mask: Array) -> None:
    table = tables[0]
    flow.fill_observation(table, seat, observation.view(no_records.dtype)[0])
    flow.fill_mask(table, mask)
    if seat != table.seat:
        mask.fill(0)


@holding_the_gil
def next_seed(seed: np.uint64) -> np.uint64:
    return following_seed(seed)


@holding_the_gil
def resample_one(tables: Array, seat: int, seed: np.uint64) -> None:
    flow.deal_hidden_anew(tables[0], seat, seed)


def check_actions(tables: Array, actions: Array, legal: Array) -> None:
    for row in range(len(tables)):
        legal[row] = flow.is_legal(tables[row], actions[row])


def step_tables(
    rows: Array,
    tables: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    actions: Array,
    finals: Array,
    blanks: Array,
    variants: Array,
    seeds: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    """Play an action at each of `rows`, and restart games that end."""
    for row in rows:
        table = tables[row]
        if actions[row] == Cause.FORFEIT:
            flow.forfeit(table)
        elif actions[row] == Cause.TRUNCATION:
            flow.truncate(table)
        elif actions[row] >= 0:
            flow.advance(table, actions[row])
        if is_over(table) and not (terminated[row] or truncated[row]):
            finals[row] = table
            truncated[row] = table.status == Status.TRUNCATED
            terminated[row] = not truncated[row]
            for seat in range(table.num_players):
                rewards[row, seat] = flow.payoff(table, seat)
        if is_over(table):
            seeds[row] = following_seed(seeds[row])
        if is_over(table) or actions[row] == DEAL:
            tables[row] = blanks[variants[row]]
            flow.deal(table, seeds[row])
        _show_acting_seat(row, tables, observations, masks, seats)


def show_tables(rows: Array, tables: Array, observations: Array, masks: Array, seats: Array) -> None:
    for row in rows:
        _show_acting_seat(row, tables, observations, masks, seats)


def observe_seats(rows: Array, tables: Array, seats: Array, observations: Array) -> bool:
    """Write the observations of `seats`, and return whether they all exist."""
    for index, row in enumerate(rows):
        if not 0 <= seats[index] < tables[row].num_players:
            return False
        flow.fill_observation(tables[row], seats[index], observations[index])
    return True


def measure_progress(rows: Array, tables: Array, progress: Array) -> None:
    for row in rows:
        progress[row] = flow.progress(tables[row])


def read_stages(rows: Array, tables: Array, stages: Array) -> None:
    for row in rows:
        stages[row] = flow.stage(tables[row])


@rule
def _show_acting_seat(row: int, tables: Array, observations: Array, masks: Array, seats: Array) -> None:
    table = tables[row]
    seats[row] = table.seat
    flow.fill_observation(table, table.seat, observations[row])
    flow.fill_mask(table, masks[row])
