"""What the raiders cost: barricades, farms, families and wounds."""

from sellsword.games.samurai_spirit.table import FAMILIES, Back, Cause, Difficulty, Table
from sellsword.kernel import NONE, Grid, finish, lookup, piles, random_below, report, rule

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
    if table.chosen_barricades != NONE:
        return table.chosen_barricades
    return table.num_players + 3 - table.difficulty


@rule
def has_a_gap(table: Table) -> bool:
    """Whether there is room for another barricade."""
    return table.barricades < most_barricades(table)


@rule
def add_barricade(table: Table) -> None:
    table.barricades += 1
    report("barricade added", table.barricades)


@rule
def lose_barricade(table: Table) -> None:
    if not _barricade_falls(table):
        lose_farm(table)


@rule
def _barricade_falls(table: Table) -> bool:
    """Whether there was one to lose. If not, a farm goes instead."""
    if table.barricades == 0:
        report("no barricade")
        return False
    table.barricades -= 1
    report("barricade lost", table.barricades)
    return True


@rule
def lose_farm(table: Table) -> None:
    """Its back takes effect at once, and may cost another."""
    another = True
    while another:
        back = piles.pop(table.farms)
        report("farm lost", piles.size(table.farms), back)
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
    family = piles.pop(table.families)
    report("family lost", piles.size(table.families), family)
    if piles.size(table.families) == 0:
        lose_game(table, Cause.FAMILIES)


@rule
def wound(table: Table, seat: int) -> None:
    report("wounded", seat, 1 + table.wounded[seat] + 2 * table.animal[seat])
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


@rule
def score(table: Table) -> int:
    """The rulebook's, for a village that has won."""
    return piles.size(table.farms) + piles.size(table.families) + (0 if table.wounded.sum() else 1)
