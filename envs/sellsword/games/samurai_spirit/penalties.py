"""The first step of a turn: the penalties of the last card in the owner's line."""

from sellsword.games.samurai_spirit import boards, stacks, village
from sellsword.games.samurai_spirit.actions import SUFFER_FIRST, Action
from sellsword.games.samurai_spirit.cards import FIRST_PENALTY, RESTRICTIONS, SECOND_PENALTY, SYMBOLS, Penalty
from sellsword.games.samurai_spirit.table import Phase, Table
from sellsword.kernel import NONE, bit, offer, piles, report, rule


@rule
def any_to_suffer(table: Table) -> bool:
    card = boards.last_card(table, table.owner)
    return card != NONE and FIRST_PENALTY[card] != NONE


@rule
def offer_choices(table: Table) -> None:
    card = boards.last_card(table, table.owner)
    first, second = FIRST_PENALTY[card], SECOND_PENALTY[card]
    offer(table, Action.IGNORE_PENALTY, boards.ignores(boards.talents(table, table.owner), card))
    if second in (NONE, first):
        offer(table, Action.SUFFER_PENALTY)
    else:
        offer(table, SUFFER_FIRST[first])
        offer(table, SUFFER_FIRST[second])


@rule
def decide(table: Table, action: int) -> None:
    if action == Action.IGNORE_PENALTY:
        return
    card = boards.last_card(table, table.owner)
    first, second = FIRST_PENALTY[card], SECOND_PENALTY[card]
    if second != NONE and action == SUFFER_FIRST[second]:
        first, second = second, first
    table.next_penalty = second
    suffer(table, first)


@rule
def suffer(table: Table, penalty: int) -> None:
    owner = table.owner
    neighbour = boards.neighbour(table, owner, penalty == Penalty.LEFT)
    if penalty == Penalty.BARRICADE:
        village.lose_barricade(table)
    elif penalty == Penalty.WOUND:
        village.wound(table, owner)
    elif penalty == Penalty.INTRUDER:
        stacks.send_intruder(table)
    elif RESTRICTIONS[0] <= penalty <= RESTRICTIONS[-1]:
        report("restricted", penalty)
        table.restrictions |= bit(penalty)
    elif Penalty.LEFT <= penalty <= Penalty.RIGHT and boards.is_in(table, neighbour):
        card = stacks.turn_up(table, table.raiders)
        report("must confront", neighbour, card)
        boards.confront(table, neighbour, card)
    elif penalty == Penalty.RECYCLE and piles.size(table.discards):
        stacks.recycle(table)
    elif penalty == Penalty.LOSE_DEFENCE and has_a_defence(table):
        table.phase = Phase.LOSE_DEFENCE
    else:
        report("wound instead", penalty)
        village.wound(table, owner)


@rule
def has_a_defence(table: Table) -> bool:
    for symbol in range(SYMBOLS):
        if table.defence[table.owner, symbol] != NONE:
            return True
    return False


@rule
def offer_defences(table: Table) -> None:
    for symbol in range(SYMBOLS):
        offer(table, Action.LOSE + symbol, table.defence[table.owner, symbol] != NONE)


@rule
def lose_defence(table: Table, symbol: int) -> None:
    piles.push(table.discards, table.defence[table.owner, symbol])
    table.defence[table.owner, symbol] = NONE
