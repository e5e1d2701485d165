"""Keeps up the table's fields that follow from its others. The rules call these when they change something."""

from typing import Any

import numpy as np

from sellsword.games.samurai_spirit.cards import ALL, BURNING, DECK, FLAMES, JOINS_IN_ROUND, KIND, VALUE
from sellsword.games.samurai_spirit.table import ROUNDS, Table
from sellsword.kernel import Grid, Row, lookup, piles, rule


@rule
def note_line(table: Table, seat: int, card: int, copies: int) -> None:
    """A card has joined a line, or with -1 `copies` has left it."""
    table.total[seat] += copies * VALUE[card]
    table.line_values[seat, VALUE[card] - 1] += copies


@rule
def note_empty_lines(table: Table) -> None:
    table.total.fill(0)
    table.line_values.fill(0)


@rule
def note_reveal(table: Table, card: int) -> None:
    """A card of the stack or of the intruders is about to be shown."""
    if not table.seen[card]:
        table.unseen -= 1
        _tally(table.candidates, card, -1)
    elif not table.face_up[card]:
        _tally(table.seen_face_down, card, -1)


@rule
def count_cards(table: Table) -> None:
    """Work out afresh what the face-down cards could be."""
    for tally in range(ALL + 1):
        table.candidates[tally] = _NEWCOMERS[table.round_number - 1, tally]
    for card in range(DECK):
        if table.seen[card] and JOINS_IN_ROUND[card] == table.round_number:
            _tally(table.candidates, card, -1)
    table.seen_face_down.fill(0)
    unseen = 0
    for stack in (table.raiders, table.intruders):
        for place in range(piles.size(stack)):
            card = piles.card_at(stack, place)
            if not table.seen[card]:
                unseen += 1
            elif not table.face_up[card]:
                _tally(table.seen_face_down, card, 1)
    table.unseen = unseen


@rule
def _tally(tallies: Row[int], card: int, change: int) -> None:
    tallies[KIND[card]] += change
    tallies[BURNING] += change if FLAMES[card] else 0
    tallies[ALL] += change


def _tally_newcomers(round_number: int) -> Any:
    tallies: Any = np.zeros(ALL + 1, np.int16)
    for card in range(DECK):
        if JOINS_IN_ROUND[card] == round_number:
            _tally(tallies, card, 1)
    return tallies


_NEWCOMERS: Grid[int] = lookup(map(_tally_newcomers, range(1, ROUNDS + 1)))
