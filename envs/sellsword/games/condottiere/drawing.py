"""A view as a picture: the map on the left, and the lines and the hand on the right."""

from collections import Counter
from collections.abc import Sequence

from sellsword.games.condottiere.artwork import ICONS, middle, outline
from sellsword.games.condottiere.italy import REGION_NAMES
from sellsword.kernel import Facts
from sellsword.kernel.canvas import (
    BLUE,
    FAINT,
    GOLD,
    GREEN,
    HEADING,
    INK,
    MARGIN,
    MUTED,
    PANEL,
    RED,
    WHITE,
    Area,
    Canvas,
    Point,
    seat_colour,
    tint,
)
from sellsword.support.wording import counted, verdict

_MAP = Area(MARGIN, HEADING, 472, 596)
_SEATS = Area(506, HEADING, 502, 596)
_HAND = Area(506, 562, 502, 94)
_SEA, _LAND, _BORDER = "#d3e0e0", "#f7f0dc", "#9a8e76"
_CARD_COLOURS = {
    "heroine": RED,
    "courtesan": "#a8457c",
    "drummer": GOLD,
    "winter": BLUE,
    "spring": GREEN,
    "bishop": "#77499a",
}


def draw(view: Facts, revealed: Sequence[Facts]) -> Canvas:
    canvas = Canvas()
    piles = f"{view['draw_pile_size']} to draw", f"{len(view['discards'])} discarded"
    canvas.heading(_title(view), piles)
    _draw_map(canvas, view)
    seats = _SEATS if revealed else _SEATS._replace(height=_HAND.y - _SEATS.y - 10)
    for seat, area in enumerate(seats.rows(len(view["lines"]))):
        _draw_seat(canvas, area, view, seat, revealed[seat]["hand"] if revealed else None)
    if not revealed:
        _draw_hand(canvas, view)
    return canvas


def _title(view: Facts) -> str:
    if view["result"]:
        return verdict(view["result"], cooperative=False)
    if view["finalists"]:
        return "The final battle"
    if view["phase"] == "attack":
        return f"Seat {view['token']} chooses the next battle"
    return "Between battles" if view["refill_due"] else f"Battle for {view['battle'].title()}"


def _draw_map(canvas: Canvas, view: Facts) -> None:
    canvas.box(_MAP, _SEA)
    owners = {region: seat for seat, regions in enumerate(view["regions"]) for region in regions}
    for region in REGION_NAMES:
        fill = tint(seat_colour(owners[region]), 0.42) if region in owners else _LAND
        canvas.polygon(map(_on_map, outline(region)), fill, _BORDER, 1.3)
    if view["battle"]:
        canvas.polygon(map(_on_map, outline(view["battle"])), WHITE, INK, 3)
    for region in REGION_NAMES:
        x, y = _on_map(middle(region))
        marker = "battle" if region == view["battle"] else "pope" if region == view["pope"] else None
        if region in owners:
            canvas.badge((x, y - 10), owners[region], 10)
        elif marker:
            _draw_marker(canvas, (x, y - 10), marker)
        canvas.text((x, y + (7 if marker or region in owners else 0)), region.title(), 12, INK, "middle")

    battle, pope = view["battle"], view["pope"]
    key = {
        "battle": f"Battle: {battle.title()}" if battle else "No region is at stake",
        "pope": f"Pope: {pope.title() if pope else 'off the board'}",
    }
    for row, (marker, words) in enumerate(key.items()):
        y = _MAP.bottom - 56 + 30 * row
        _draw_marker(canvas, (_MAP.x + 26, y), marker)
        canvas.text((_MAP.x + 44, y), words, 14)
    if season := view["season"]:
        canvas.disc((_MAP.right - 52, _MAP.y + 130), 30, WHITE, _CARD_COLOURS[season])
        canvas.icon((_MAP.right - 52, _MAP.y + 130), ICONS[season], 20, _CARD_COLOURS[season])
        canvas.text((_MAP.right - 52, _MAP.y + 176), season.title(), 16, INK, "middle", bold=True)


def _on_map(point: Point) -> Point:
    return _MAP.x + 8 + 4.38 * point[0], _MAP.y + 7 + 4.38 * point[1]


def _draw_marker(canvas: Canvas, at: Point, marker: str) -> None:
    fill, colour = (INK, WHITE) if marker == "battle" else (WHITE, GOLD)
    canvas.disc(at, 11, fill, GOLD if marker == "pope" else None)
    canvas.icon(at, ICONS[marker], 7.5, colour)


def _draw_seat(canvas: Canvas, area: Area, view: Facts, seat: int, hand: list[str] | None) -> None:
    passed, y = seat in view["passed"], area.y + 16
    canvas.seat_panel(area, seat, seat == view["to_act"], passed)
    canvas.text((area.x + 35, y), f"Seat {seat}", 15, bold=True)
    notes = [counted(len(view["regions"][seat]), "region"), counted(view["hand_sizes"][seat], "card")]
    if known := view["known"][seat]:
        notes.append("holds " + ", ".join(card.split()[1] for card in known))
    canvas.text((area.x + 90, y), " · ".join(notes), 13, MUTED, room=200)
    tags = {
        ("token", GOLD): seat == view["token"],
        ("passed", MUTED): passed,
        ("winner", GREEN): view["result"] and seat in view["result"]["winners"],
    }
    canvas.tags((area.x + 296, y), (tag for tag, holds in tags.items() if holds))

    strength, strengths = view["strengths"][seat], view["strengths"]
    leads = strength == max(strengths) and strengths.count(strength) == 1
    x, y = area.right - 30, area.at(0, 0.5)[1]
    canvas.text((x, y - 2), strength, 28, INK if leads else MUTED, "middle", bold=leads, room=46)
    canvas.text((x, y + 20), "leads" if leads else "strength", 11, INK if leads else MUTED, "middle")

    cards = Area(area.x + 10, area.y + 31, area.width - 70, area.height - 36)
    if hand is not None:
        cards, below = cards.rows(2, gap=4)
        canvas.box(Area(below.x - 4, below.y - 2, below.width + 8, below.height + 4), FAINT)
        canvas.text(below.at(0, 0.5), "hand", 11, MUTED)
        _draw_cards(canvas, below._replace(x=below.x + 30, width=below.width - 30), hand)
    _draw_cards(canvas, cards, view["lines"][seat])


def _draw_hand(canvas: Canvas, view: Facts) -> None:
    canvas.box(_HAND, PANEL, FAINT)
    keeping = f", keeping {view['kept']}" if view["kept"] else ""
    canvas.text((_HAND.x + 10, _HAND.y + 15), f"Hand of seat {view['seat']}{keeping}", 14, bold=True)
    _draw_cards(canvas, Area(_HAND.x + 10, _HAND.y + 30, _HAND.width - 20, _HAND.height - 36), view["hand"])


def _draw_cards(canvas: Canvas, area: Area, cards: list[str]) -> None:
    """Copies share one card, so that the longest line fits."""
    kinds, height = Counter(cards), min(area.height, 100)
    step = min(max(0.75 * height, 48) + 5, area.width / max(len(kinds), 1))
    for place, (card, copies) in enumerate(kinds.items()):
        face = Area(area.x + place * step, area.y + (area.height - height) / 2, step - 5, height)
        _draw_card(canvas, face, card)
        if copies > 1:
            canvas.box(Area(face.right - 16, face.y - 4, 20, 14), INK, radius=7)
            canvas.text((face.right - 6, face.y + 3), f"x{copies}", 11, WHITE, "middle", room=17)


def _draw_card(canvas: Canvas, area: Area, card: str) -> None:
    name, _, value = card.partition(" ")
    colour, size = _CARD_COLOURS.get(name, MUTED), min(area.width, area.height)
    canvas.box(area, WHITE if value else tint(colour, 0.12), colour, radius=4)
    if value:
        canvas.text(area.at(0.5, 0.52), value, 0.55 * size, INK, "middle", bold=True)
    else:
        canvas.icon(area.at(0.5, 0.38), ICONS[name], 0.26 * size, colour)
        canvas.text(area.at(0.5, 0.82), name, min(11, 0.3 * size), INK, "middle", room=area.width - 4)
