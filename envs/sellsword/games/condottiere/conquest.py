"""Owning regions, and winning by them."""

from sellsword.games.condottiere.italy import REGIONS, group_size
from sellsword.games.condottiere.table import Table
from sellsword.kernel import NONE, bit, rule


@rule
def regions_to_win(table: Table) -> int:
    return 6 if table.num_players <= 3 else 5


@rule
def group_to_win(table: Table) -> int:
    return 4 if table.num_players <= 3 else 3


@rule
def would_win(table: Table, seat: int, region: int) -> bool:
    """Whether taking the free `region` wins the game."""
    enough = table.regions[seat] + 1 >= regions_to_win(table)
    return enough | (table.group_with[seat, region] >= group_to_win(table))


@rule
def can_attack(table: Table, region: int) -> bool:
    return (table.owner[region] == NONE) & (region != table.pope)


@rule
def any_region_to_attack(table: Table) -> bool:
    for region in range(REGIONS):
        if can_attack(table, region):
            return True
    return False


@rule
def conquer(table: Table, seat: int, region: int) -> None:
    table.owner[region] = seat
    table.regions[seat] += 1
    table.largest_group[seat] = max(table.largest_group[seat], table.group_with[seat, region])
    owned = 0
    for other in range(REGIONS):
        if table.owner[other] == seat:
            owned |= bit(other)
    for other in range(REGIONS):
        table.group_with[seat, other] = group_size(owned, other)


@rule
def clear_map(table: Table) -> None:
    table.owner.fill(NONE)
    table.group_with.fill(1)
