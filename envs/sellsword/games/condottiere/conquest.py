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
def is_enough(table: Table, regions: int, group: int) -> bool:
    """Whether that many regions, or a connected group of that size, win the game."""
    return (regions >= regions_to_win(table)) | (group >= group_to_win(table))


@rule
def would_win(table: Table, seat: int, region: int) -> bool:
    """Whether taking the free `region` wins the game."""
    return table.wins_with[seat, region] > 0


@rule
def can_attack(table: Table, region: int) -> bool:
    return (table.owner[region] == NONE) & (region != table.pope)


@rule
def can_hold_pope(table: Table, region: int) -> bool:
    return (table.owner[region] == NONE) & (region != table.battle)


@rule
def any_region_to_attack(table: Table) -> bool:
    for region in range(REGIONS):
        if can_attack(table, region):
            return True
    return False


@rule
def conquer(table: Table, seat: int, region: int) -> None:
    table.owner[region], table.owns[seat, region] = seat, 1
    table.regions[seat] += 1
    table.largest_group[seat] = max(table.largest_group[seat], table.group_with[seat, region])
    owned = 0
    for other in range(REGIONS):
        owned |= bit(other) if table.owner[other] == seat else 0
    for other in range(table.num_players):
        table.group_with[other, region] = table.wins_with[other, region] = 0
        table.rival_group_with[other, region] = table.rival_wins_with[other, region] = 0
    for free in range(REGIONS):
        if table.owner[free] == NONE:
            _note_prospect(table, seat, free, group_size(owned, free))


@rule
def _note_prospect(table: Table, seat: int, region: int, group: int) -> None:
    wins = 1 if is_enough(table, table.regions[seat] + 1, group) else 0
    table.group_with[seat, region], table.wins_with[seat, region] = group, wins
    for rival in range(table.num_players):
        if rival != seat:  # A seat's prospects only ever grow.
            table.rival_group_with[rival, region] = max(table.rival_group_with[rival, region], group)
            table.rival_wins_with[rival, region] = max(table.rival_wins_with[rival, region], wins)


@rule
def clear_map(table: Table) -> None:
    table.owner.fill(NONE)
    table.group_with.fill(1)
    table.rival_group_with.fill(1)
