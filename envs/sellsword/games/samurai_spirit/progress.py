"""How well the team is doing. It shapes rewards in training and guides search; it is never a reward."""

from sellsword.games.samurai_spirit.cards import SYMBOLS
from sellsword.games.samurai_spirit.table import ROUNDS, Table
from sellsword.kernel import NONE, piles, rule


@rule
def rounds_survived(table: Table) -> int:
    return ROUNDS if table.winners else table.round_number - 1


@rule
def stage(table: Table) -> int:
    """Each round is shuffled anew, so playing on past this one adds only noise to a search."""
    return table.round_number


@rule
def progress(table: Table) -> float:
    defences, injuries = 0, 0.0
    for seat in range(table.num_players):
        for symbol in range(SYMBOLS):
            if table.defence[seat, symbol] != NONE:
                defences += 1
        if table.animal[seat]:
            injuries += 2 if table.wounded[seat] else 1
        elif table.wounded[seat]:
            injuries += 0.5
    worth = piles.size(table.farms) + 2 * piles.size(table.families) + table.barricades / 2 - injuries
    # A round survived is worth more than all the defences that are cleared after it.
    defended = 0.0 if table.winners else defences / (SYMBOLS * table.num_players)
    return 0.6 * rounds_survived(table) + 0.4 * defended + 0.04 * worth
