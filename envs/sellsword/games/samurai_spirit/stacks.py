"""The raider stack, the intruders and the discards, and what the table has seen of them."""

from sellsword.games.samurai_spirit.cards import (
    ALL,
    BURNING,
    DECK,
    FLAMES,
    JOINS_IN_ROUND,
    KIND,
    SYMBOL,
    Symbol,
)
from sellsword.games.samurai_spirit.table import Table
from sellsword.kernel import Pile, Row, piles, random_below, rule


@rule
def turn_up(table: Table, stack: Pile) -> int:
    """Take the top card of a stack, for all to see."""
    card = piles.pop(stack)
    reveal(table, card)
    table.face_up[card] = False
    return card


@rule
def discard_top(table: Table, stack: Pile, cards: int) -> None:
    for _ in range(min(cards, piles.size(stack))):
        piles.push(table.discards, turn_up(table, stack))


@rule
def send_intruder(table: Table) -> None:
    piles.push(table.intruders, piles.pop(table.raiders))


@rule
def reveal(table: Table, card: int) -> None:
    """Show a card of the stack or of the intruders."""
    if not table.seen[card]:
        table.unseen -= 1
        _tally(table.candidates, card, -1)
    elif not table.face_up[card]:
        _tally(table.seen_face_down, card, -1)
    table.seen[card] = table.face_up[card] = True


@rule
def count_cards(table: Table) -> None:
    """Work out afresh what the face-down cards could be."""
    table.unseen = 0
    table.candidates.fill(0)
    table.seen_face_down.fill(0)
    for card in range(DECK):
        _tally(table.candidates, card, 1 if may_be_unseen(table, card) else 0)
    for stack in (table.raiders, table.intruders):
        for place in range(piles.size(stack)):
            card = piles.card_at(stack, place)
            if not table.seen[card]:
                table.unseen += 1
            elif not table.face_up[card]:
                _tally(table.seen_face_down, card, 1)


@rule
def _tally(tallies: Row[int], card: int, change: int) -> None:
    tallies[KIND[card]] += change
    tallies[BURNING] += change * FLAMES[card]
    tallies[ALL] += change


@rule
def recycle(table: Table) -> None:
    piles.push(table.raiders, piles.remove(table.discards, random_below(table, piles.size(table.discards))))
    shuffle_raiders(table)


@rule
def shuffle_raiders(table: Table) -> None:
    for place in range(piles.size(table.raiders)):
        table.face_up[table.raiders[place]] = False
    piles.shuffle(table, table.raiders)
    count_cards(table)


@rule
def may_be_unseen(table: Table, card: int) -> bool:
    """Whether a face-down card that nobody has seen could be this one."""
    return (JOINS_IN_ROUND[card] == table.round_number) & (not table.seen[card])


@rule
def draw_unseen(table: Table, cards: int) -> None:
    """Leave in the box a random `cards` of the unseen raiders that join in this round."""
    while True:
        piles.clear(table.box)
        for card in range(DECK):
            if may_be_unseen(table, card):
                piles.push(table.box, card)
        piles.shuffle(table, table.box)
        while piles.size(table.box) > cards:
            piles.pop(table.box)
        if not _needs_more_dolls(table):
            return


@rule
def _needs_more_dolls(table: Table) -> bool:
    """By the rulebook, two seats' plunderers are dealt again until they hold two dolls."""
    if not (table.rulebook and table.num_players == 2 and table.round_number == 1):
        return False
    dolls, others_drawn = 0, 0
    for card in range(DECK):
        dolls += 1 if table.seen[card] and SYMBOL[card] == Symbol.DOLL else 0
    for place in range(piles.size(table.box)):
        if SYMBOL[table.box[place]] == Symbol.DOLL:
            dolls += 1
        else:
            others_drawn += 1
    return dolls < 2 and others_drawn > 0
