"""What a seat can't see, and how to deal it anew. All seats know the same."""

from sellsword.games.samurai_spirit import stacks
from sellsword.games.samurai_spirit.table import Table
from sellsword.kernel import Pile, piles, rule


@rule
def resample(table: Table, seat: int) -> None:
    piles.reshuffle(table, table.farms)
    piles.reshuffle(table, table.families)
    stacks.draw_unseen(table, table.unseen)
    for stack in (table.raiders, table.intruders):
        _box_seen_face_down(table, stack)
    piles.reshuffle(table, table.box)
    for stack in (table.raiders, table.intruders):
        for place in range(piles.size(stack)):
            if not table.face_up[stack[place]]:
                stack[place] = piles.pop(table.box)


@rule
def _box_seen_face_down(table: Table, stack: Pile) -> None:
    for place in range(piles.size(stack)):
        card = piles.card_at(stack, place)
        if table.seen[card] and not table.face_up[card]:
            piles.push(table.box, card)
