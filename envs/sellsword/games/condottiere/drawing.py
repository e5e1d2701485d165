"""A view as a picture: the map on the left, and the lines and the hand on the right, or else above it."""

from collections import Counter
from collections.abc import Sequence
from math import ceil
from types import SimpleNamespace
from typing import Any

from sellsword.games.condottiere.artwork import ICONS, middle, outline
from sellsword.games.condottiere.conquest import group_to_win
from sellsword.games.condottiere.italy import REGION_NAMES, regions_to_win
from sellsword.games.condottiere.narration import name_of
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
    NARROW,
    PANEL,
    RED,
    WHITE,
    Area,
    Canvas,
    Point,
    seat_colour,
    tint,
)
from sellsword.support.wording import capitalised, counted, joined, said_of, verdict

_MAP = Area(MARGIN, HEADING, 472, 596)
_SEATS = Area(506, HEADING, 502, 596)
_HAND_HEIGHT, _GAP = 94, 10
_ABOVE_CARDS, _NARROW_CARD = 36, 49  # What a panel needs besides its cards, and each card's share of a row.
_FROM_HAND, _FROM_LINE = ("play", "keep"), ("take back",)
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
    hand = _SEATS._replace(y=_SEATS.bottom - _HAND_HEIGHT, height=_HAND_HEIGHT)
    lines = _SEATS if revealed else _SEATS._replace(height=hand.y - _SEATS.y - _GAP)
    return _draw_table(Canvas(), _MAP, lines.rows(len(view["lines"])), hand, view, revealed)


def draw_narrow(view: Facts, revealed: Sequence[Facts]) -> Canvas:
    """Cards keep their size, so a panel grows with their rows."""
    width, panels = NARROW - 2 * MARGIN, [Area(MARGIN, HEADING - 6, NARROW - 2 * MARGIN, 0)]

    def below(height: float) -> Area:
        panels.append(panels[0]._replace(y=panels[-1].bottom + 6, height=height))
        return panels[-1]

    def rows(seat: int) -> int:
        line = _rows_of(view["lines"][seat], width - 70)
        return 2 * max(line, _rows_of(revealed[seat]["hand"], width - 100)) if revealed else line

    seats = [below(_ABOVE_CARDS + _NARROW_CARD * rows(seat)) for seat in range(len(view["lines"]))]
    hand = seats[-1] if revealed else below(_ABOVE_CARDS + _NARROW_CARD * _rows_of(view["hand"], width - 20))
    italy = below(_MAP.height * width / _MAP.width)
    return _draw_table(Canvas(NARROW, int(italy.bottom) + MARGIN), italy, seats, hand, view, revealed)


def _rows_of(cards: Sequence[str], width: float) -> int:
    return ceil(len(set(cards)) / (width // _NARROW_CARD)) or 1


def _draw_table(
    canvas: Canvas, italy: Area, seats: Sequence[Area], hand: Area, view: Facts, revealed: Sequence[Facts]
) -> Canvas:
    piles = f"{view['draw_pile_size']} to draw", f"{len(view['discards'])} discarded"
    canvas.heading(_title(view), piles, _setting(view["options"]))
    unseen = ", ".join(f"{card.title()} x{copies}" for card, copies in view["unseen"].items() if copies)
    corner = MARGIN if canvas.width == NARROW else canvas.width - 186
    canvas.spot(Area(corner, 34, 176, 22), "The cards that you have not seen", note=unseen)
    _draw_map(canvas, italy, view)
    for seat, area in enumerate(seats):
        _draw_seat(canvas, area, view, seat, revealed[seat]["hand"] if revealed else None)
    if not revealed:
        _draw_hand(canvas, hand, view)
    canvas.focus = seats[0]._replace(height=seats[-1].bottom - seats[0].y)  # A battle is all its lines.
    return canvas


def _setting(options: Facts) -> list[str]:
    table: Any = SimpleNamespace(**{"bigger_kingdoms": False, **options})
    goal = f"{regions_to_win(table.num_players)} regions win, or {group_to_win(table)} connected"
    return ["House rules" if table.rules == "house" else "Rulebook", goal]


def _title(view: Facts) -> str:
    if result := view["result"]:
        return "You win the game" if result["winners"] == [view.get("you")] else verdict(result, False)
    if view["finalists"]:
        return "The final battle"
    if view["phase"] == "attack":
        return capitalised(said_of(name_of(view, view["token"]), "choose<s> the next battle"))
    return "Between battles" if view["refill_due"] else f"Battle for {view['battle'].title()}"


def _draw_map(canvas: Canvas, area: Area, view: Facts) -> None:
    scale = area.width / _MAP.width

    def on_map(point: Point) -> Point:
        return area.x + scale * (8 + 4.38 * point[0]), area.y + scale * (7 + 4.38 * point[1])

    canvas.box(area, _SEA)
    owners = {region: seat for seat, regions in enumerate(view["regions"]) for region in regions}
    for region in REGION_NAMES:
        fill = tint(seat_colour(owners[region]), 0.42) if region in owners else _LAND
        canvas.polygon(map(on_map, outline(region)), fill, _BORDER, 1.3)
    if view["battle"]:
        canvas.polygon(map(on_map, outline(view["battle"])), WHITE, INK, 3)
    for region in REGION_NAMES:
        x, y = on_map(middle(region))
        marker = "battle" if region == view["battle"] else "pope" if region == view["pope"] else None
        canvas.spot(
            map(on_map, outline(region)),
            region.title(),
            region,
            *(["pope"] if marker == "pope" else []),
            note=capitalised(said_of(name_of(view, owners[region]), "own<s> it."))
            if region in owners
            else "",
            actions={f"attack {region}": "", f"pope {region}": ""},
            caption_at=(x, y + 20),
        )
        if region in owners:
            canvas.badge((x, y - 10), owners[region], 10)
        elif marker:
            _draw_marker(canvas, (x, y - 10), marker)
        canvas.text(
            (x, y + (7 if marker or region in owners else 0)),
            region.title(),
            max(12 * scale, 10),
            INK,
            "middle",
        )

    battle, pope = view["battle"], view["pope"]
    key = {
        "battle": f"Battle: {battle.title()}" if battle else "No region is at stake",
        "pope": f"Pope: {pope.title() if pope else 'off the board'}",
    }
    for row, (marker, words) in enumerate(key.items()):
        y = area.bottom - 56 + 30 * row
        _draw_marker(canvas, (area.x + 26, y), marker)
        canvas.text((area.x + 44, y), words, 14)
        canvas.spot(Area(area.x + 10, y - 14, 180, 28), marker.title(), marker)
    if season := view["season"]:
        x, y = area.right - 52 * scale, area.y + 130 * scale
        canvas.disc((x, y), 30, WHITE, _CARD_COLOURS[season])
        canvas.icon((x, y), ICONS[season], 20, _CARD_COLOURS[season])
        canvas.text((x, y + 46), season.title(), 16, INK, "middle", bold=True)
        canvas.spot(Area(x - 34, y - 34, 68, 92), season.title(), season)


def _draw_marker(canvas: Canvas, at: Point, marker: str) -> None:
    fill, colour = (INK, WHITE) if marker == "battle" else (WHITE, GOLD)
    canvas.disc(at, 11, fill, GOLD if marker == "pope" else None)
    canvas.icon(at, ICONS[marker], 7.5, colour)


def _draw_seat(canvas: Canvas, area: Area, view: Facts, seat: int, hand: list[str] | None) -> None:
    passed, y = seat in view["passed"], area.y + 16
    canvas.seat_panel(area, seat, seat == view["to_act"], passed)
    name, tags_at = capitalised(name_of(view, seat)), min(296, area.width - 96)
    canvas.text((area.x + 35, y), name, 15, bold=True)
    notes = [counted(len(view["regions"][seat]), "region"), counted(view["hand_sizes"][seat], "card")]
    if known := view["known"][seat]:
        notes.append("took back " + ", ".join(card.split()[1] for card in known))
    canvas.text((area.x + 86, y), " · ".join(notes), 13, MUTED, room=tags_at - 88)
    tags = {
        ("token", GOLD): seat == view["token"] and not view["result"],
        ("passed", MUTED): passed and not view["result"],
        ("winner", GREEN): view["result"] and seat in view["result"]["winners"],
    }
    canvas.tags((area.x + tags_at, y), (tag for tag, holds in tags.items() if holds))
    topics = {"token": seat == view["token"], "pass": passed, "known": known}
    canvas.spot(
        area._replace(width=area.width - 60, height=28),
        name,
        *(topic for topic, holds in topics.items() if holds),
        note=_standing(view, seat),
    )

    strength, strengths = view["strengths"][seat], view["strengths"]
    leads = strength == max(strengths) and strengths.count(strength) == 1
    x, y = area.right - 30, area.at(0, 0.5)[1]
    canvas.text((x, y - 2), strength, 28, INK if leads else MUTED, "middle", bold=leads, room=46)
    canvas.text((x, y + 20), "leads" if leads else "strength", 11, INK if leads else MUTED, "middle")
    canvas.spot(Area(x - 26, y - 22, 52, 52), "Strength", "strength")

    cards = Area(area.x + 10, area.y + 31, area.width - 70, area.height - 36)
    if hand is not None:
        cards, below = cards.rows(2, gap=4)
        canvas.box(Area(below.x - 4, below.y - 2, below.width + 8, below.height + 4), FAINT)
        canvas.text(below.at(0, 0.5), "hand", 11, MUTED)
        below = below._replace(x=below.x + 30, width=below.width - 30)
        _draw_cards(canvas, below, hand, _FROM_HAND if seat == view["to_act"] else ())
    _draw_cards(canvas, cards, view["lines"][seat], _FROM_LINE if seat == view["to_act"] else ())


def _standing(view: Facts, seat: int) -> str:
    owned, wanted = ([*map(str.title, view[regions][seat])] for regions in ("regions", "wins_with"))
    who = "You" if seat == view.get("you") else "It"
    threat = f" {who} would win the game with {' or '.join(wanted)}." if wanted and not view["result"] else ""
    return said_of(who, f"own<s> {joined(owned or ['no region'])}.{threat}")


def _draw_hand(canvas: Canvas, area: Area, view: Facts) -> None:
    canvas.box(area, PANEL, FAINT)
    keeping = f", keeping {view['kept']}" if view["kept"] else ""
    whose = "Your hand" if view["seat"] == view.get("you") else f"Hand of seat {view['seat']}"
    canvas.text((area.x + 10, area.y + 15), whose + keeping, 14, bold=True)
    cards = Area(area.x + 10, area.y + 30, area.width - 20, area.height - 36)
    _draw_cards(canvas, cards, view["hand"], _FROM_HAND if view["seat"] == view["to_act"] else ())


def _draw_cards(canvas: Canvas, area: Area, cards: list[str], verbs: Sequence[str]) -> None:
    """Copies share one card, so that the longest line fits. `verbs` are what a click on one can do."""
    kinds = Counter(cards)
    for (card, copies), face in zip(kinds.items(), _faces(canvas, area, len(kinds)), strict=True):
        _draw_card(canvas, face, card)
        canvas.spot(face, card.title(), card.split()[0], actions={f"{verb} {card}": "" for verb in verbs})
        if copies > 1:
            canvas.box(Area(face.right - 16, face.y - 4, 20, 14), INK, radius=7)
            canvas.text((face.right - 6, face.y + 3), f"x{copies}", 11, WHITE, "middle", room=18)


def _faces(canvas: Canvas, area: Area, count: int) -> list[Area]:
    if canvas.width == NARROW:
        places = (divmod(place, int(area.width // _NARROW_CARD)) for place in range(count))
        side = _NARROW_CARD - 3
        return [Area(area.x + _NARROW_CARD * x, area.y + _NARROW_CARD * y, side, side) for y, x in places]
    height = min(area.height, 100)
    step = min(max(0.75 * height, 48) + 5, area.width / max(count, 1))
    return [
        Area(area.x + place * step, area.y + (area.height - height) / 2, step - 5, height)
        for place in range(count)
    ]


def _draw_card(canvas: Canvas, area: Area, card: str) -> None:
    name, _, value = card.partition(" ")
    colour, size = _CARD_COLOURS.get(name, MUTED), min(area.width, area.height)
    canvas.box(area, WHITE if value else tint(colour, 0.12), colour, radius=4)
    if value:
        canvas.text(area.at(0.5, 0.52), value, 0.55 * size, INK, "middle", bold=True)
    else:
        canvas.icon(area.at(0.5, 0.38), ICONS[name], 0.26 * size, colour)
        canvas.text(area.at(0.5, 0.82), name, min(11, 0.3 * size), INK, "middle", room=area.width - 2)
