"""What a samurai does with a raider that he draws, is handed, or gets from Daisuke."""

from sellsword.games.samurai_spirit import boards, stacks
from sellsword.games.samurai_spirit.actions import Action
from sellsword.games.samurai_spirit.cards import SYMBOL
from sellsword.games.samurai_spirit.samurai import Samurai
from sellsword.games.samurai_spirit.table import Phase, Table
from sellsword.kernel import NONE, bit, has, offer, piles, rule


@rule
def begin(table: Table) -> None:
    table.card = stacks.turn_up(table, table.raiders)
    table.held_by = bit(table.seat)
    table.phase = Phase.CARD


@rule
def offer_choices(table: Table) -> None:
    seat, card = table.seat, table.card
    offer(table, Action.CONFRONT)
    offer(table, Action.DEFEND, boards.can_defend(table, seat, card))
    if table.redrawn:
        return
    offer(table, Action.DISCARD, boards.can_discard(table, seat, card))
    if table.kiai != NONE:  # A card that Daisuke moved allows no other talent.
        return
    usable = boards.talents(table, seat)
    offer(table, Action.REDRAW, has(usable, Samurai.KATSUSHIRO) and piles.size(table.raiders) > 0)
    if boards.hands_on(usable, card):
        left, right = boards.left_of(table, seat), boards.right_of(table, seat)
        offer(table, Action.HAND_LEFT, _can_take(table, left))
        offer(table, Action.HAND_RIGHT, _can_take(table, right) and right != left)


@rule
def _can_take(table: Table, neighbour: int) -> bool:
    return boards.is_in(table, neighbour) and not has(table.held_by, neighbour)


@rule
def decide(table: Table, action: int) -> None:
    seat, card = table.seat, table.card
    if action == Action.REDRAW:
        table.face_up[card] = True
        piles.insert(table.raiders, 0, card)
        table.card, table.redrawn = stacks.turn_up(table, table.raiders), True
        table.phase = Phase.CARD
    elif Action.HAND_LEFT <= action <= Action.HAND_RIGHT:
        table.seat = boards.neighbour(table, seat, action == Action.HAND_LEFT)
        table.held_by |= bit(table.seat)
        table.phase = Phase.CARD
    else:
        table.card, table.held_by, table.redrawn = NONE, 0, False
        if action == Action.CONFRONT:
            boards.confront(table, seat, card)
        elif action == Action.DEFEND:
            table.defence[seat, SYMBOL[card]] = card
        else:
            piles.push(table.discards, card)
