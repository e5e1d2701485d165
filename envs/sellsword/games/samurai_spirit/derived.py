"""Keeps up the table's fields that follow from its others. The rules call these when they change something."""

from sellsword.games.samurai_spirit.cards import ALL, BURNING, DECK, FLAMES, JOINS_IN_ROUND, KIND, VALUE
from sellsword.games.samurai_spirit.table import Table
from sellsword.kernel import Row, piles, rule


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
    table.unseen = 0
    table.candidates.fill(0)
    table.seen_face_down.fill(0)
    for card in range(DECK):
        if may_be_unseen(table, card):
            _tally(table.candidates, card, 1)
    for stack in (table.raiders, table.intruders):
        for place in range(piles.size(stack)):
            card = piles.card_at(stack, place)
            if not table.seen[card]:
                table.unseen += 1
            elif not table.face_up[card]:
                _tally(table.seen_face_down, card, 1)


@rule
def may_be_unseen(table: Table, card: int) -> bool:
    """Whether a face-down card that nobody has seen could be this one."""
    return JOINS_IN_ROUND[card] == table.round_number and not table.seen[card]


@rule
def _tally(tallies: Row[int], card: int, change: int) -> None:
    tallies[KIND[card]] += change
    tallies[BURNING] += change if FLAMES[card] else 0
    tallies[ALL] += change
