"""The shapes that the picture is made of: the cards' icons, and the regions of the map."""

import math
from functools import cache
from itertools import combinations

from sellsword.games.condottiere.italy import neighbours_of
from sellsword.kernel.canvas import Icon, Point, bar, circle, mirrored, turned

_SWORD = mirrored((0, -1.2), (0.16, -0.9), (0.16, 0.4), (0.5, 0.4), (0.5, 0.6), (0.1, 0.6), (0.1, 1.1))

ICONS: dict[str, Icon] = {
    "heroine": [_SWORD],
    "courtesan": [
        circle(-0.42, -0.35, 0.5),
        circle(0.42, -0.35, 0.5),
        [(-0.82, -0.05), (0, -0.4), (0.82, -0.05), (0, 0.9)],
    ],
    "drummer": [
        bar(-0.85, -0.2, 0.85, 0),
        bar(-0.75, 0.1, 0.75, 0.65),
        bar(-0.85, 0.75, 0.85, 0.95),
        [(-0.9, -1), (-0.1, -0.4), (-1, -0.75)],
        [(0.9, -1), (0.1, -0.4), (1, -0.75)],
    ],
    "winter": [
        turned(part, arm / 6)
        for arm in range(6)
        for part in (bar(-0.07, -1, 0.07, 0), [(-0.3, -0.85), (0, -0.65), (0.3, -0.85), (0, -0.45)])
    ],
    "spring": [turned(circle(0, -0.62, 0.34), petal / 5) for petal in range(5)] + [circle(0, 0, 0.2)],
    "bishop": [mirrored((0, -1), (0.5, -0.55), (0.75, 0), (0.6, 0.55)), bar(-0.6, 0.68, 0.6, 0.95)],
    "scarecrow": [
        mirrored((0, -1.1), (0.5, -0.62)),
        circle(0, -0.42, 0.24),
        bar(-1, -0.15, 1, 0.05),
        mirrored((0.25, 0), (0.45, 0.6), (0.08, 0.6), (0.08, 1)),
    ],
    "surrender": [bar(-0.75, -1, -0.6, 1), [(-0.5, -0.9), (0.9, -0.9), (0.5, -0.4), (0.9, 0.1), (-0.5, 0.1)]],
    "pope": [bar(-0.16, -1, 0.16, 1), bar(-0.65, -0.5, 0.65, -0.18)],
    "battle": [turned(_SWORD, 1 / 8), turned(_SWORD, -1 / 8)],
}

# The map is about 105 wide and 135 high.
_CAPITALS: dict[str, Point] = {
    "torino": (10, 16), "milano": (29, 21), "venezia": (61, 18), "genova": (15, 35), "mantova": (47, 31),
    "parma": (29, 49), "modena": (42, 45), "ferrara": (61, 40), "bologna": (60, 54), "lucca": (33, 62),
    "firenze": (51, 70), "siena": (39, 83), "urbino": (74, 72), "spoleto": (63, 90), "ancona": (81, 84),
    "roma": (59, 109), "napoli": (85, 117),
}  # fmt: skip

# The map's edge, clockwise. A region's stretch ends where the next one's starts.
_EDGE: dict[str, list[Point]] = {
    "torino": [(3, 29), (1, 22), (4, 17), (2, 10), (8, 6), (14, 7), (18, 3)],
    "milano": [(22, 7), (27, 9), (31, 4), (37, 7), (42, 4)],
    "venezia": [(47, 7), (53, 2), (62, 1), (70, 4), (77, 6), (78, 14), (80, 19), (74, 20), (70, 24)],
    "ferrara": [(69, 29), (72, 35), (70, 41)],
    "bologna": [(70, 47), (72, 53)],
    "urbino": [(75, 59), (81, 64), (85, 70)],
    "ancona": [(87, 74), (90, 81), (91, 89)],
    "napoli": [(93, 97), (97, 103), (102, 105), (101, 110),
               (103, 118), (100, 127), (93, 132), (86, 128), (80, 127), (77, 122)],
    "roma": [(71, 120), (64, 119), (57, 114), (52, 107), (47, 102)],
    "siena": [(44, 98), (37, 96), (34, 90), (31, 84)],
    "firenze": [(31, 77), (30, 74)],
    "lucca": [(28, 71), (25, 66), (24, 61)],
    "parma": [(22, 56), (19, 52)],
    "genova": [(17, 46), (13, 43), (9, 45), (4, 48), (2, 43), (4, 36)],
}  # fmt: skip


@cache
def outline(region: str) -> list[Point]:
    """Its corners are where three regions meet, so two outlines touch exactly where the rules have a border."""
    edge = []
    if region in _EDGE:
        around = list(_EDGE)
        edge = [*_EDGE[region], _EDGE[around[(around.index(region) + 1) % len(around)]][0]]
    corners = [
        _mean([_CAPITALS[name] for name in sorted((region, one, other))])
        for one, other in combinations(neighbours_of(region), 2)
        if other in neighbours_of(one)
    ]

    def bearing(point: Point) -> float:
        return math.atan2(point[1] - _CAPITALS[region][1], point[0] - _CAPITALS[region][0])

    start = bearing(edge[-1]) if edge else 0
    return edge + sorted(corners, key=lambda corner: (bearing(corner) - start) % math.tau)


@cache
def middle(region: str) -> Point:
    """The centre of its area."""
    points = outline(region)
    sides = list(zip(points, [*points[1:], points[0]], strict=True))
    weights = [a[0] * b[1] - b[0] * a[1] for a, b in sides]
    x, y = (
        sum(weight * (a[axis] + b[axis]) for weight, (a, b) in zip(weights, sides, strict=True))
        / (3 * sum(weights))
        for axis in (0, 1)
    )
    return x, y


def _mean(points: list[Point]) -> Point:
    return sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points)
