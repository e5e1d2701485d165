"""What a seat can't see, and how to deal it anew."""

from sellsword.games.condottiere.cards import KINDS
from sellsword.games.condottiere.table import Table
from sellsword.kernel import NONE, piles, random_below, rule


@rule
def unseen(table: Table, seat: int, card: int) -> int:
    """How many copies of `card` may be in the draw pile or in any other hand, for all that `seat` knows."""
    return table.face_down[card] - table.hand[seat, card] + table.known[seat, card]


@rule
def resample(table: Table, seat: int) -> None:
    piles.clear(table.draw_pile)
    for card in range(KINDS):
        for _ in range(unseen(table, seat, card)):
            piles.push(table.draw_pile, card)
    piles.shuffle(table, table.draw_pile)
    for other in range(table.num_players):
        if other != seat:
            _redraw_hand(table, other)
    if table.kept != NONE and table.seat != seat:
        table.kept = _random_held_card(table, table.seat)


@rule
def _redraw_hand(table: Table, seat: int) -> None:
    for card in range(KINDS):
        table.hand[seat, card] = table.known[seat, card]
    for _ in range(table.hand_size[seat] - table.known[seat].sum()):
        table.hand[seat, piles.pop(table.draw_pile)] += 1


@rule
def _random_held_card(table: Table, seat: int) -> int:
    place = random_below(table, table.hand_size[seat])
    card = 0
    while place >= table.hand[seat, card]:
        place -= table.hand[seat, card]
        card += 1
    return card
