"""What the raiders cost: barricades, farms, families and wounds."""

from sellsword.games.samurai_spirit.table import FAMILIES, Back, Cause, Difficulty, Table
from sellsword.kernel import Grid, finish, is_over, lookup, piles, random_below, rule

# Under house rules, and under the rulebook's.
FARM_BACKS: Grid[int] = lookup(
    [
        (Back.FAMILY, Back.FAMILY, Back.FARM, Back.FARM, Back.BARRICADE, Back.BARRICADE),
        (Back.FAMILY, Back.FAMILY, Back.FARM, Back.FARM, Back.BARRICADE, Back.WOUND),
    ]
)


@rule
def build(table: Table) -> None:
    table.barricades = most_barricades(table)
    for back in FARM_BACKS[1 if table.rulebook else 0]:
        piles.push(table.farms, back if table.difficulty >= Difficulty.HARD else Back.BLANK)
    for family in range(FAMILIES):
        piles.push(table.families, family)
    piles.shuffle(table, table.farms)
    piles.shuffle(table, table.families)


@rule
def most_barricades(table: Table) -> int:
    return table.num_players + 3 - table.difficulty


@rule
def add_barricade(table: Table) -> None:
    table.barricades = min(table.barricades + 1, most_barricades(table))


@rule
def lose_barricade(table: Table) -> None:
    if not _barricade_falls(table):
        lose_farm(table)


@rule
def _barricade_falls(table: Table) -> bool:
    """Whether there was one to lose. If not, a farm goes instead."""
    if table.barricades == 0:
        return False
    table.barricades -= 1
    return True


@rule
def lose_farm(table: Table) -> None:
    another = True
    while another and not is_over(table):
        back = piles.pop(table.farms)
        if piles.size(table.farms) == 0:
            lose_game(table, Cause.FARMS)
            return
        if back == Back.FAMILY:
            lose_family(table)
        elif back == Back.WOUND:
            wound(table, random_below(table, table.num_players))
        another = back == Back.FARM or (back == Back.BARRICADE and not _barricade_falls(table))


@rule
def lose_family(table: Table) -> None:
    if not is_over(table):
        piles.pop(table.families)
        if piles.size(table.families) == 0:
            lose_game(table, Cause.FAMILIES)


@rule
def wound(table: Table, seat: int) -> None:
    if is_over(table):
        return
    if not table.wounded[seat]:
        table.wounded[seat] = True
    elif not table.animal[seat]:
        table.wounded[seat], table.animal[seat] = False, True
    else:
        lose_game(table, Cause.WOUNDS)


@rule
def lose_game(table: Table, cause: Cause) -> None:
    table.cause = cause
    finish(table, 0)
