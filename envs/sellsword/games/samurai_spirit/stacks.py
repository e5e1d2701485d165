"""The raider stack, the intruders and the discards, and what the table has seen of them."""

from sellsword.games.samurai_spirit import derived
from sellsword.games.samurai_spirit.cards import DECK, JOINS_IN_ROUND, SYMBOL, Symbol
from sellsword.games.samurai_spirit.table import Table
from sellsword.kernel import Pile, piles, random_below, report, rule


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
    report("intruder")


@rule
def reveal(table: Table, card: int) -> None:
    """Show a card of the stack or of the intruders."""
    derived.note_reveal(table, card)
    table.seen[card] = table.face_up[card] = True


@rule
def recycle(table: Table) -> None:
    card = piles.remove(table.discards, random_below(table, piles.size(table.discards)))
    report("recycled", card)
    piles.push(table.raiders, card)
    shuffle_raiders(table)


@rule
def shuffle_raiders(table: Table) -> None:
    for place in range(piles.size(table.raiders)):
        table.face_up[table.raiders[place]] = False
    piles.shuffle(table, table.raiders)
    derived.count_cards(table)


@rule
def draw_unseen(table: Table, cards: int) -> None:
    """Leave in the box a random `cards` of the unseen raiders that join in this round."""
    while True:
        piles.clear(table.box)
        for card in range(DECK):
            if JOINS_IN_ROUND[card] == table.round_number and not table.seen[card]:
                piles.push(table.box, card)
        piles.shuffle(table, table.box)
        piles.keep_bottom(table.box, cards)
        if not _needs_more_dolls(table):
            return


@rule
def _needs_more_dolls(table: Table) -> bool:
    """By the rulebook, two seats' plunderers are dealt again until they hold two dolls."""
    if not (table.rulebook and table.num_players == 2 and table.round_number == 1):
        return False
    dolls, others_drawn = 0, 0
    for card in range(DECK):
        if table.seen[card] and SYMBOL[card] == Symbol.DOLL:
            dolls += 1
    for place in range(piles.size(table.box)):
        if SYMBOL[table.box[place]] == Symbol.DOLL:
            dolls += 1
        else:
            others_drawn += 1
    return dolls < 2 and others_drawn > 0
