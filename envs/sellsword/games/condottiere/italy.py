"""The map: 17 regions and 34 borders."""

from sellsword.kernel import Row, bit, count, lookup, lowest, rule
from sellsword.kernel.bits import as_bits, listed

# Each border is listed once.
_BORDERS = {
    "torino": ("milano", "genova"),
    "milano": ("venezia", "genova", "mantova", "parma", "modena"),
    "venezia": ("mantova", "ferrara"),
    "genova": ("parma",),
    "mantova": ("modena", "ferrara"),
    "parma": ("modena", "lucca"),
    "modena": ("ferrara", "bologna", "lucca", "firenze"),
    "ferrara": ("bologna",),
    "bologna": ("firenze", "urbino"),
    "lucca": ("firenze",),
    "firenze": ("siena", "urbino", "spoleto", "roma"),
    "siena": ("roma",),
    "urbino": ("spoleto", "ancona"),
    "spoleto": ("ancona", "roma", "napoli"),
    "ancona": ("napoli",),
    "roma": ("napoli",),
    "napoli": (),
}

REGION_NAMES = tuple(_BORDERS)
REGIONS = len(REGION_NAMES)

# For graph networks: each border once, as the numbers of its two regions, the lower first.
BORDERS = tuple(
    (REGION_NAMES.index(name), REGION_NAMES.index(other)) for name in _BORDERS for other in _BORDERS[name]
)

NEIGHBOURS: Row[int] = lookup(
    as_bits(
        number for number, other in enumerate(REGION_NAMES) if other in borders or name in _BORDERS[other]
    )
    for name, borders in _BORDERS.items()
)


def neighbours_of(region: str) -> list[str]:
    return [REGION_NAMES[other] for other in listed(NEIGHBOURS[REGION_NAMES.index(region)])]


@rule
def group_size(regions: int, region: int) -> int:
    """The size of the connected group that `region` forms with `regions`."""
    group, unvisited = bit(region), bit(region)
    while unvisited:
        member = lowest(unvisited)
        joining = NEIGHBOURS[member] & regions & ~group
        group, unvisited = group | joining, (unvisited | joining) - bit(member)
    return count(group)


@rule
def regions_to_win(num_players: int) -> int:
    """Wherever they lie."""
    return 6 if num_players <= 3 else 5
