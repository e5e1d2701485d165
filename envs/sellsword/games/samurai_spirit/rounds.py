"""The start and the end of a round."""

from sellsword.games.samurai_spirit import derived, stacks, village
from sellsword.games.samurai_spirit.cards import FLAMES, SYMBOLS, Symbol
from sellsword.games.samurai_spirit.table import ROUNDS, SEATS, Difficulty, Family, Table
from sellsword.kernel import NONE, all_seats, finish, is_over, piles, random_below, report, rule


@rule
def start_round(table: Table) -> None:
    """Clear the boards, and shuffle this round's newcomers in with the raiders."""
    table.round_number += 1
    table.passed = 0
    derived.note_empty_lines(table)
    table.defence.fill(NONE)
    for seat in range(SEATS):
        table.token_at[seat] = seat
    stacks.draw_unseen(table, newcomers(table, table.round_number))
    piles.move_all(table.box, table.raiders)
    stacks.shuffle_raiders(table)
    report("round begins", table.round_number, piles.size(table.raiders))


@rule
def newcomers(table: Table, round_number: int) -> int:
    easy = table.difficulty == Difficulty.EASY
    if round_number > 1:
        return table.num_players - 1 if easy else table.num_players
    if table.chosen_plunderers != NONE:
        return table.chosen_plunderers
    return (6 if easy else 7) * table.num_players


@rule
def end_round(table: Table) -> None:
    report("round over", table.round_number)
    piles.move_all(table.raiders, table.intruders)
    _pay_for_missing_defences(table)
    if table.difficulty != Difficulty.HEROIC and not is_over(table):
        _pay_family_bonuses(table)
    while piles.size(table.intruders) and not is_over(table):
        card = stacks.turn_up(table, table.intruders)
        piles.push(table.discards, card)
        if FLAMES[card]:
            report("flames", card)
            village.lose_barricade(table)
    if is_over(table):
        return
    if table.round_number == ROUNDS:
        finish(table, all_seats(table))
        report("victory", village.score(table))
    else:
        _gather_cards(table)
        start_round(table)


@rule
def _pay_for_missing_defences(table: Table) -> None:
    for symbol in range(SYMBOLS):
        for seat in range(table.num_players):
            if table.defence[seat, symbol] == NONE and not is_over(table):
                report("undefended", seat, symbol)
                if symbol == Symbol.HAT:
                    village.wound(table, seat)
                elif symbol == Symbol.FARM:
                    village.lose_farm(table)
                else:
                    village.lose_family(table)


@rule
def _pay_family_bonuses(table: Table) -> None:
    if piles.holds(table.families, Family.HEAL):
        seat = random_below(table, table.num_players)
        report("family heals", seat, table.wounded[seat])
        table.wounded[seat] = False
    if piles.holds(table.families, Family.BARRICADE) and village.has_a_gap(table):
        report("family mends")
        village.add_barricade(table)
    if piles.holds(table.families, Family.INTRUDERS) and piles.size(table.intruders):
        intruders = 1 if table.rulebook else piles.size(table.intruders)
        report("family drives off", intruders)
        stacks.discard_top(table, table.intruders, intruders)


@rule
def _gather_cards(table: Table) -> None:
    piles.move_all(table.discards, table.raiders)
    for seat in range(table.num_players):
        piles.move_all(table.line[seat], table.raiders)
        for card in table.defence[seat]:
            if card != NONE:
                piles.push(table.raiders, card)
