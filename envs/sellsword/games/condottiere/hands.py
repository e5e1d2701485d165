"""Dealing, and how cards leave a hand."""

from sellsword.games.condottiere import derived
from sellsword.games.condottiere.cards import KINDS, MERCENARIES
from sellsword.games.condottiere.table import Table
from sellsword.kernel import bit, clockwise, has, piles, rule


@rule
def seats_with_cards(table: Table) -> int:
    seats = 0
    for seat in range(table.num_players):
        if table.hand_size[seat]:
            seats |= bit(seat)
    return seats


@rule
def holds_mercenary(table: Table, seat: int) -> bool:
    for card in range(MERCENARIES):
        if table.hand[seat, card]:
            return True
    return False


@rule
def can_keep(table: Table, seat: int, card: int) -> bool:
    return table.hand[seat, card] > (1 if card == table.kept else 0)


@rule
def receive(table: Table, seat: int, card: int) -> None:
    table.hand[seat, card] += 1
    derived.note_hand(table, seat, 1)


@rule
def release(table: Table, seat: int, card: int, copies: int) -> None:
    """Take cards out of a hand, face up."""
    were_known = min(table.known[seat, card], copies)
    table.hand[seat, card] -= copies
    table.known[seat, card] -= were_known
    derived.note_hand(table, seat, -copies)
    derived.note_shown(table, card, copies - were_known)


@rule
def discard_hand_except(table: Table, seat: int, first_kept: int, second_kept: int) -> None:
    for card in range(KINDS):
        kept = (1 if card == first_kept else 0) + (1 if card == second_kept else 0)
        copies = table.hand[seat, card] - kept
        release(table, seat, card, copies)
        table.discards[card] += copies


@rule
def shuffle_in_discards(table: Table) -> None:
    for card in range(KINDS):
        for _ in range(table.discards[card]):
            piles.push(table.draw_pile, card)
    table.discards.fill(0)
    piles.shuffle(table, table.draw_pile)
    derived.count_cards(table)


@rule
def shuffle_whole_deck(table: Table) -> None:
    table.hand.fill(0)
    table.known.fill(0)
    piles.clear(table.draw_pile)
    for card in range(KINDS):
        table.discards[card] = derived.copies(table, card)
    shuffle_in_discards(table)


@rule
def fill_hands(table: Table, seats: int) -> None:
    """Deal `seats` up to a full hand plus their regions, one card at a time clockwise from the token holder."""
    seat = table.token
    while seats:
        if table.hand_size[seat] >= table.cards_dealt + table.regions[seat]:
            seats &= ~bit(seat)
        elif has(seats, seat):
            if piles.size(table.draw_pile) == 0:
                shuffle_in_discards(table)
            receive(table, seat, piles.pop(table.draw_pile))
        seat = clockwise(table, seat, 1)
