"""The start and the end of a round."""

from sellsword.games.samurai_spirit import stacks, village
from sellsword.games.samurai_spirit.cards import FLAMES, Symbol
from sellsword.games.samurai_spirit.table import ROUNDS, SEATS, Difficulty, Family, Table
from sellsword.kernel import NONE, all_seats, finish, is_over, piles, random_below, rule


@rule
def start_round(table: Table) -> None:
    """Clear the boards, and shuffle this round's newcomers in with the raiders."""
    table.round_number += 1
    table.passed = 0
    table.total.fill(0)
    table.line_values.fill(0)
    table.defence.fill(NONE)
    for seat in range(SEATS):
        table.token_at[seat] = seat
    stacks.draw_unseen(table, _newcomers(table))
    piles.move_all(table.box, table.raiders)
    stacks.shuffle_raiders(table)


@rule
def _newcomers(table: Table) -> int:
    easy = table.difficulty == Difficulty.EASY
    if table.round_number == 1:
        return (6 if easy else 7) * table.num_players
    return table.num_players - 1 if easy else table.num_players


@rule
def end_round(table: Table) -> None:
    piles.move_all(table.raiders, table.intruders)
    _pay_for_missing_defences(table)
    if table.difficulty != Difficulty.HEROIC and not is_over(table):
        _pay_family_bonuses(table)
    while piles.size(table.intruders) and not is_over(table):
        stacks.discard_top(table, table.intruders, 1)
        if FLAMES[piles.peek(table.discards, 0)]:
            village.lose_barricade(table)
    if is_over(table):
        return
    if table.round_number == ROUNDS:
        finish(table, all_seats(table))
    else:
        _gather_cards(table)
        start_round(table)


@rule
def _pay_for_missing_defences(table: Table) -> None:
    for seat in range(table.num_players):
        if table.defence[seat, Symbol.HAT] == NONE:
            village.wound(table, seat)
    for seat in range(table.num_players):
        if table.defence[seat, Symbol.FARM] == NONE:
            village.lose_farm(table)
    for seat in range(table.num_players):
        if table.defence[seat, Symbol.DOLL] == NONE:
            village.lose_family(table)


@rule
def _pay_family_bonuses(table: Table) -> None:
    if piles.holds(table.families, Family.HEAL):
        table.wounded[random_below(table, table.num_players)] = False
    if piles.holds(table.families, Family.BARRICADE):
        village.add_barricade(table)
    if piles.holds(table.families, Family.INTRUDERS):
        stacks.discard_top(table, table.intruders, 1 if table.rulebook else piles.size(table.intruders))


@rule
def _gather_cards(table: Table) -> None:
    piles.move_all(table.discards, table.raiders)
    for seat in range(table.num_players):
        piles.move_all(table.line[seat], table.raiders)
        for card in table.defence[seat]:
            if card != NONE:
                piles.push(table.raiders, card)
