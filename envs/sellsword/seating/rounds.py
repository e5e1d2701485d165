"""A line-up's moves in compiled code.

In a round, each table that waits for an agent gets one move: agent by agent, and then table by table. That is
also the order in which `LineUp.choose` draws its random numbers, so both play the same games.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from sellsword.agents.networks.agent import sample_one
from sellsword.agents.networks.compiled import legal_logits
from sellsword.agents.scripted import random_offer
from sellsword.engine import flow
from sellsword.kernel.jit.compiler import borrowing_rule
from sellsword.kernel.jit.generators import next_word
from sellsword.kernel.jit.prefetch import prefetch
from sellsword.kernel.record import record_dtype
from sellsword.kernel.table import Table, is_over
from sellsword.support.arrays import Array

CALLER = -1  # In a line-up: a seat that the caller plays.

_MOST_ROUNDS = 64  # Compiled code can't be interrupted, so come back often enough for Ctrl-C.


class Kind(IntEnum):
    """How an agent chooses. Those from SAMPLING on read an observation."""

    RANDOM = 0
    HEURISTIC = 1
    SAMPLING = 2
    GREEDY = 3
    IN_PYTHON = 4


class Stop(IntEnum):
    DONE = 0  # No table waits for an agent.
    PAUSED = 1  # A game has ended, a log is full, or many rounds have passed.
    FOR_PYTHON = 2  # The next round has an agent of that kind, or more tables than were asked for.
    ILLEGAL = 3  # One of the given actions is, and nothing was played.


AGENT = record_dtype([("kind", np.int64), ("first_layer", np.int64)])

# What a line-up notes of each table. `logged` counts the moves in its row of the log. It is `unseen` while
# someone waits for an observation that has not been written yet.
NOTE = record_dtype([("generator", np.intp), ("logged", np.int32), ("unseen", np.int32)])

# A table that waits for an agent in this round.
WAITING = record_dtype([("row", np.int64), ("acting", np.int64)])


def play_rounds(
    rows: Array,
    tables: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    actions: Array,
    most_waiting: int,
    seating: Any,
    networks: Any,
) -> int:
    """Play the given `actions` at `rows`, and then rounds of up to `most_waiting` tables. Returns a `Stop`."""
    line_ups, agents, notes, _, _, queue = seating
    for row in rows:
        if not flow.is_legal(tables[row], actions[row]):
            return Stop.ILLEGAL.value
    pause = False
    for row in rows:
        prefetch(tables[row], 1, 0, 1)
        pause |= _move(row, actions[row], tables[row], observations, masks, seats, seating)
        if not most_waiting:
            _show(tables[row], notes[row], observations[row], masks[row])
    for _ in range(_MOST_ROUNDS):
        if pause or not most_waiting:
            break
        waiting, in_python = 0, False
        for row in range(len(tables)):
            acting = line_ups[row, seats[row]]
            queue[waiting].row, queue[waiting].acting = row, acting
            waiting += acting != CALLER
        for index in range(waiting):
            in_python |= agents[queue[index].acting].kind == Kind.IN_PYTHON
        if not waiting:
            for row in range(len(tables)):  # In this order, each table is fetched while the last is written.
                _show(tables[row], notes[row], observations[row], masks[row])
            return Stop.DONE.value
        if in_python or waiting > most_waiting:
            return Stop.FOR_PYTHON.value
        for number, agent in enumerate(agents):
            for index in range(waiting):
                if queue[index].acting != number:
                    continue
                row = queue[index].row
                table, generator = tables[row], notes[row].generator
                prefetch(tables[queue[min(index + 1, waiting - 1)].row], 0, 0, 1)
                if agent.kind == Kind.HEURISTIC:
                    action = flow.heuristic(table)
                elif agent.kind == Kind.RANDOM:
                    action = random_offer(table, next_word(generator))
                else:
                    action = _by_network(
                        agent, table, observations[row].vector, masks[row], generator, networks
                    )
                pause |= _move(row, action, table, observations, masks, seats, seating)
    return Stop.PAUSED.value


@borrowing_rule
def _by_network(
    agent: Any, table: Table, observation: Array, mask: Array, generator: int, networks: Any
) -> int:
    workspace, logits, scratch = networks
    if table.offered > 1:
        legal_logits(workspace, agent.first_layer, observation, mask, logits)
    if agent.kind == Kind.SAMPLING:
        draw = float(next_word(generator) >> np.uint64(11)) * 2.0**-53  # As `rng.random()` makes it.
        return sample_one(logits, mask, draw, scratch)[0]
    best = -1
    for action in range(len(mask)):
        if mask[action] and (best < 0 or logits[action] > logits[best]):
            best = action
    return best


@borrowing_rule
def _move(
    row: int, action: int, table: Table, observations: Array, masks: Array, seats: Array, seating: Any
) -> bool:
    """Play an action, and write the next observation if an agent will read it. Returns whether to pause."""
    line_ups, agents, notes, log, ended, _ = seating
    note, capacity = notes[row], log.shape[1]
    if note.logged < capacity:
        log[row, note.logged] = table.seat * masks.shape[1] + action
        note.logged += 1
    flow.advance(table, action)
    if is_over(table):
        ended[row] = True
        line_ups[row].fill(CALLER)
        return True
    seats[row], next_up = table.seat, line_ups[row, table.seat]
    note.unseen = next_up == CALLER or agents[next_up].kind >= Kind.SAMPLING
    if next_up != CALLER:
        _show(table, note, observations[row], masks[row])
    return bool(0 < capacity == note.logged)


@borrowing_rule
def _show(table: Table, note: Any, observation: Any, mask: Array) -> None:
    if note.unseen:
        flow.fill_observation(table, table.seat, observation)
        flow.fill_mask(table, mask)
        note.unseen = False
