"""A view as a picture: the village and the stacks on top, and a board for each samurai below."""

from collections.abc import Mapping, Sequence

from sellsword.games.samurai_spirit.artwork import ICONS
from sellsword.games.samurai_spirit.cards import SYMBOL_NAMES
from sellsword.games.samurai_spirit.glossary import ABILITIES
from sellsword.games.samurai_spirit.table import FAMILIES, FARMS, ROUNDS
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
    tint,
)
from sellsword.support.wording import counted, verdict

_VILLAGE = Area(MARGIN, HEADING, 392, 112)
_STACKS = Area(414, HEADING, 594, 112)
_BOARDS = Area(MARGIN, 180, 992, 476)
_TRACK = 15  # Its spaces.
_CARD = 74  # The width at which a raider has room for any penalty.
_CAUSES = {"wounds": ["A fourth wound"], "farms": ["No farm is left"], "families": ["No family is left"]}
_FIRE = "#d9661f"
_SYMBOL_COLOURS = {"hat": GOLD, "farm": GREEN, "doll": BLUE}

# What a click on each stack can do, with its caption.
_ON_STACK = {
    "raiders": {
        "fight": "fight",
        "redraw": "redraw",
        "discard raiders": "discard",
        "reveal raiders": "reveal",
    },
    "intruders": {"discard intruders": "discard"},
    "discards": {"discard": "discard"},
}


def draw(view: Facts, revealed: Sequence[Facts]) -> Canvas:
    """All seats know the same, so `revealed` adds nothing."""
    canvas = Canvas()
    canvas.heading(_title(view), _notes(view), _setting(view))
    _draw_village(canvas, _VILLAGE, view)
    _draw_stacks(canvas, _STACKS, (_STACKS.x + 226, _STACKS.y + 36), view)
    for seat, area in enumerate(_BOARDS.rows(len(view["lines"]), gap=5)):
        height = min(area.height - 8, 110)
        line = Area(area.x + 392, area.y + (area.height - height) / 2, area.width - 462, height)
        _draw_board(canvas, area, (area.x + 270, line.at(0, 0.5)[1]), line, view, seat)
    return canvas


def draw_narrow(view: Facts, revealed: Sequence[Facts]) -> Canvas:
    """The stacks go below the village, and each line below its samurai."""
    village = _VILLAGE._replace(width=NARROW - 2 * MARGIN)
    stacks = village._replace(y=village.bottom + 6, height=_STACKS.height + (84 if _known(view) else 0))
    boards = village._replace(y=stacks.bottom + 6, height=150 * len(view["lines"]))
    canvas = Canvas(NARROW, int(boards.bottom) + MARGIN)
    canvas.heading(_title(view), _notes(view), _setting(view))
    _draw_village(canvas, village, view)
    _draw_stacks(canvas, stacks, (stacks.x + 14, stacks.y + 126), view)
    for seat, area in enumerate(boards.rows(len(view["lines"]), gap=5)):
        line = Area(area.x + 8, area.y + 78, area.width - 76, area.height - 84)
        _draw_board(canvas, area, (area.right - 118, area.y + 50), line, view, seat)
    return canvas


def _title(view: Facts) -> str:
    progress = f"Round {view['round']} of {ROUNDS}"
    return f"{progress}: {verdict(view['result'], cooperative=True).lower()}" if view["result"] else progress


def _setting(view: Facts) -> list[str]:
    options = view["options"]
    spare = [f"Spare tokens: {', '.join(view['spare']).title()}"] if view["spare"] else []
    return [
        "House rules" if options["rules"] == "house" else "Rulebook",
        options["difficulty"].title(),
        *spare,
    ]


def _notes(view: Facts) -> list[str]:
    if result := view["result"]:
        return [f"Score: {result['score']}"] if result["winners"] else _CAUSES.get(result["cause"], [])
    if (seat := view["to_act"]) is None:
        return []
    kiai = [] if view["kiai"] is None else [f"Kiai of {view['samurai'][view['kiai']].title()}"]
    decides = "You decide" if seat == view.get("you") else f"{view['samurai'][seat].title()} decides"
    return [*kiai, decides, *view["restrictions"]]


def _draw_village(canvas: Canvas, panel: Area, view: Facts) -> None:
    canvas.box(panel, PANEL, FAINT)
    rows = [
        ("Barricades", "barricade", GOLD, view["barricades"], view["most_barricades"]),
        ("Farms", "farm", GREEN, len(view["farms"]), FARMS),
        ("Families", "doll", BLUE, len(view["families"]), FAMILIES),
    ]
    for row, (name, icon, colour, left, most) in enumerate(rows):
        y = panel.y + 22 + 34 * row
        canvas.text((panel.x + 12, y), name, 14)
        canvas.text((panel.x + 130, y), f"{left}/{most}", 14, INK, "right", bold=True)
        scale = min(1, (panel.width - 152) / 24 / max(most, 1))
        for place in range(most):
            at = panel.x + 154 + 24 * scale * place, y
            canvas.icon(at, ICONS[icon], 11 * scale, *((colour, None) if place < left else (None, FAINT)))
        canvas.spot(
            Area(panel.x + 5, y - 16, panel.width - 10, 32),
            name,
            "family" if name == "Families" else name.lower(),
            actions={"add barricade": "add"} if icon == "barricade" else {},
        )
    canvas.text((panel.x + 222, y), ", ".join(view["families"]), 12, MUTED, room=panel.width - 228)


def _draw_stacks(canvas: Canvas, panel: Area, known_at: Point, view: Facts) -> None:
    canvas.box(panel, PANEL, FAINT)
    top = panel.y + 28
    for place, (stack, colour) in enumerate({"raiders": INK, "intruders": RED, "discards": MUTED}.items()):
        area, size = Area(panel.x + 14 + 70 * place, top, 56, 74), len(view[stack])
        canvas.text((area.at(0.5, 0)[0], top - 13), stack.title(), 13, INK, "middle")
        canvas.box(area, colour if size else None, colour if size else FAINT)
        canvas.text(area.at(0.5, 0.5), size, 26, WHITE if size else MUTED, "middle", bold=True)
        canvas.spot(area, stack.title(), stack, note=f"{counted(size, 'card')}.", actions=_ON_STACK[stack])
    _draw_known(canvas, known_at, view)
    if view["card"]:
        area = Area(panel.right - 88, top, _CARD, 74)
        canvas.text((area.at(0.5, 0)[0], top - 13), "To place", 13, INK, "middle", bold=True)
        _draw_card(canvas, area, view["card"], {}, INK)


def _known(view: Facts) -> list[tuple[str, str]]:
    """The cards of the stacks that have been seen, each with its place."""
    return [
        (f"{stack[:-1]} {depth}", card)
        for stack in ("raiders", "intruders")
        for depth, card in enumerate(view[stack], start=1)
        if card
    ]


def _draw_known(canvas: Canvas, at: Point, view: Facts) -> None:
    known, (x, y) = _known(view), at
    for place, (label, card) in enumerate(known[:3]):
        area = Area(x + (_CARD + 3) * place, y, _CARD, 62)
        canvas.text((area.at(0.5, 0)[0], y - 11), label, 11, MUTED, "middle")
        _draw_card(
            canvas, area, card, {label.replace("raider", "sink card"): "last"} if view["unordered"] else {}
        )
    if len(known) > 3:
        for row, words in enumerate((f"+{len(known) - 3}", "known")):
            canvas.text((x + 3 * _CARD + 30, y + 24 + 14 * row), words, 12, MUTED, "middle")


def _draw_board(canvas: Canvas, area: Area, defences_at: Point, line: Area, view: Facts, seat: int) -> None:
    canvas.seat_panel(area, seat, seat == view["to_act"], seat in view["passed"])
    _draw_samurai(
        canvas, area._replace(width=defences_at[0] - area.x - 4, height=min(area.height, 74)), view, seat
    )
    _draw_defences(canvas, defences_at, view, seat)
    _draw_line(canvas, line, view, seat)

    total, kiai = view["totals"][seat], view["kiai_values"][seat]
    x, y = area.right - 34, line.at(0, 0.5)[1]
    standing = "passed" if seat in view["passed"] else "over" if total > kiai else f"{kiai - total} to Kiai"
    canvas.text((x, y - 6), f"{total}/{kiai}", 19, RED if total > kiai else INK, "middle", bold=True, room=56)
    canvas.text((x, y + 14), standing, 11, MUTED, "middle")
    canvas.spot(Area(x - 31, y - 22, 62, 46), "Kiai", "kiai", note=f"This line is at {total} of {kiai}.")


def _draw_samurai(canvas: Canvas, area: Area, view: Facts, seat: int) -> None:
    name, is_animal = view["samurai"][seat], seat in view["animal"]
    canvas.text((area.x + 35, area.y + 16), name.title(), 16, bold=True)
    tags = {
        ("You", BLUE): seat == view.get("you"),
        ("animal", GOLD): is_animal,
        ("wounded", RED): seat in view["wounded"],
    }
    canvas.tags((area.x + 122, area.y + 16), (tag for tag, holds in tags.items() if holds))
    talent, *powers = ABILITIES[name]
    rows = {f"Talent: {talent}": INK, f"Kiai: {powers[is_animal]}": INK, _tokens(view, seat): BLUE}
    for row, (words, colour) in enumerate(rows.items()):
        y = area.y + 34 + row * min(15, (area.height - 40) / 2)
        canvas.text((area.x + 10, y), words, 12, colour, room=area.width - 12)
    canvas.spot(
        area,
        name.title(),
        name,
        *(state for state in ("animal", "wounded") if seat in view[state]),
        *(["token"] if _tokens(view, seat) else []),
        *_borrowed(view, seat),
        actions=_on_samurai(view, seat),
        caption_at=area.at(0.8, 0.96),
    )


def _draw_defences(canvas: Canvas, at: Point, view: Facts, seat: int) -> None:
    defended = {card.split()[1] for card in view["defences"][seat]}
    for place, symbol in enumerate(SYMBOL_NAMES):
        slot = Area(at[0] + 38 * place, at[1] - 24, 34, 48)
        fill, colour = (_SYMBOL_COLOURS[symbol], WHITE) if symbol in defended else (None, MUTED)
        canvas.box(slot, fill, fill or tint(MUTED, 0.4), radius=4)
        canvas.icon(slot.at(0.5, 0.4), ICONS[symbol], 10, fill and colour, None if fill else colour)
        canvas.text(slot.at(0.5, 0.82), symbol, 10, colour, "middle")
        actions = {f"lose {symbol}": "lose"} if seat == view["to_act"] else {}
        if actions and symbol in (view["card"] or "").split():
            actions["defend"] = "defend"
        note = "Defended." if symbol in defended else "Not yet defended."
        canvas.spot(slot, symbol.title(), symbol, "defend", note=note, actions=actions)


def _aimed_at(view: Facts, seat: int, *verbs: str) -> dict[str, str]:
    """Those actions of the seat to act that have `seat` as their target, with their captions."""
    if view["to_act"] is None:
        return {}
    return {f"{verb} +{(seat - view['to_act']) % len(view['lines'])}": verb for verb in verbs}


def _on_samurai(view: Facts, seat: int) -> dict[str, str]:
    actions = _aimed_at(view, seat, "support", "heal", "give", "lend")
    for action, places in (("hand left", 1), ("hand right", -1)):
        if view["to_act"] == (seat - places) % len(view["lines"]):
            actions[action] = "hand over"
    return actions | ({"ignore penalty": "ignore"} if seat == view["to_act"] else {})


def _borrowed(view: Facts, seat: int) -> list[str]:
    lenders = [name for other, name in enumerate(view["samurai"]) if other != seat == view["token_at"][other]]
    return list(dict.fromkeys(lenders + (view["borrowed"] if seat == view["owner"] else [])))


def _tokens(view: Facts, seat: int) -> str:
    holder, borrowed = view["token_at"][seat], _borrowed(view, seat)
    lent = [] if holder == seat else [f"Supports {view['samurai'][holder].title()}"]
    has = [f"Has {name.title()}'s talent" for name in borrowed]
    return " · ".join(lent + (has if len(has) < 2 else [f"Has {len(has)} more talents"]))


def _draw_line(canvas: Canvas, area: Area, view: Facts, seat: int) -> None:
    """The last card's penalty is the one that counts, so in a long line the others give way."""
    line, total, kiai = view["lines"][seat], view["totals"][seat], view["kiai_values"][seat]
    step = area.width / _TRACK
    for space in range(1, _TRACK + 1):
        cell = Area(area.x + (space - 1) * step, area.bottom - 13, step - 2, 13)
        reached, empty = (RED, tint(RED, 0.16)) if space > kiai else (MUTED, FAINT)
        canvas.box(cell, GOLD if space == kiai else reached if space <= total else empty, radius=3)
        label = "Kiai" if space == kiai and cell.width > 24 else space
        canvas.text(
            cell.at(0.5, 0.5), label, 10, WHITE if space <= total or space == kiai else MUTED, "middle"
        )

    face, is_acting = area._replace(width=_CARD, height=area.height - 15), seat == view["to_act"]
    earlier = min(_CARD + 2, (area.width - 2 * _CARD) / max(len(line) - 1, 1))
    on_last = _aimed_at(view, seat, "lift", "strike") | ({"suffer penalty": "suffer"} if is_acting else {})
    for card in line[:-1]:
        _draw_card(canvas, face._replace(width=earlier - 2), card, {})
        face = face._replace(x=face.x + earlier)
    for card in line[-1:]:
        _draw_card(canvas, face, card, on_last)
        face = face._replace(x=face.right + 2)
    if is_acting and view["phase"] == "card":  # Where the raider would land.
        canvas.spot(
            face, "Your line", "confront", actions={"confront": "confront"}, caption_at=face.at(0.5, 0.5)
        )


def _draw_card(
    canvas: Canvas, area: Area, card: str, actions: Mapping[str, str], outline: str = MUTED
) -> None:
    value, *words = card.split()
    canvas.box(area, WHITE, outline, radius=4)
    icons = [word for word in words if word in SYMBOL_NAMES or word == "flames"]
    shown = icons if area.width > 36 else []
    step = max(min(area.width / 3.3, area.height / 2.4, 24), 10)
    x, y = area.at(0.5, 0.28)
    x -= step * len(shown) / 2
    canvas.text((x, y), value, 1.15 * step, INK, "middle", bold=True)
    for place, icon in enumerate(shown, start=1):
        canvas.icon((x + place * step, y), ICONS[icon], 0.42 * step, _SYMBOL_COLOURS.get(icon, _FIRE))
    penalties = [penalty for word in words if word not in icons for penalty in word.split("+")]
    rows = penalties if area.width >= _CARD - 12 else ["!"] * bool(penalties)
    for row, penalty in enumerate(rows):
        x, y = area.at(0.5, 0.72)
        canvas.text(
            (x, y + 11 * (row - (len(rows) - 1) / 2)), penalty, 12, RED, "middle", room=area.width - 4
        )
    note = "".join(f"It can defend the {icon}." for icon in icons if icon in SYMBOL_NAMES)
    flames = ["flames"] if "flames" in icons else []
    canvas.spot(
        area, f"A raider worth {value}", *dict.fromkeys(penalties), *flames, note=note, actions=actions
    )
