"""Owning regions, and winning by them."""

from sellsword.games.condottiere.italy import REGIONS, regions_to_win
from sellsword.games.condottiere.table import Table
from sellsword.kernel import NONE, rule


@rule
def group_to_win(table: Table) -> int:
    usual = 4 if table.num_players <= 3 else 3
    return usual + 1 if table.bigger_kingdoms else usual


@rule
def is_enough(table: Table, regions: int, group: int) -> bool:
    """Whether that many regions, or a connected group of that size, win the game."""
    return regions >= regions_to_win(table.num_players) or group >= group_to_win(table)


@rule
def would_win(table: Table, seat: int, region: int) -> bool:
    """Whether taking the free `region` wins the game."""
    return table.wins_with[seat, region] > 0


@rule
def can_attack(table: Table, region: int) -> bool:
    return table.owner[region] == NONE and region != table.pope


@rule
def can_hold_pope(table: Table, region: int) -> bool:
    return table.owner[region] == NONE and region != table.battle


@rule
def any_region_to_attack(table: Table) -> bool:
    for region in range(REGIONS):
        if can_attack(table, region):
            return True
    return False
