"""A view as a picture: the village and the stacks on top, and a board for each samurai below."""

from collections.abc import Mapping, Sequence

from sellsword.games.samurai_spirit.artwork import ICONS
from sellsword.games.samurai_spirit.cards import SYMBOL_NAMES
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
    tint,
)
from sellsword.support.wording import counted, verdict

_VILLAGE = Area(MARGIN, HEADING, 392, 112)
_STACKS = Area(414, HEADING, 594, 112)
_BOARDS = Area(MARGIN, 180, 992, 476)
_TRACK = 15  # Its spaces, unless a line is longer still.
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
    canvas.heading(_title(view), _notes(view))
    _draw_village(canvas, view)
    _draw_stacks(canvas, _STACKS, view)
    _draw_card_to_place(canvas, _STACKS, view)
    for seat, area in enumerate(_BOARDS.rows(len(view["lines"]), gap=5)):
        height = min(area.height - 10, 130)
        line = Area(area.x + 328, area.y + (area.height - height) / 2, area.width - 398, height)
        _draw_board(canvas, area, line.at(0, 0.5)[1], view, seat)
        _draw_line(canvas, line, view, seat)
    return canvas


def draw_narrow(view: Facts, revealed: Sequence[Facts]) -> Canvas:
    """The stacks go below the village, and each line below its samurai."""
    top = _VILLAGE._replace(width=NARROW - 2 * MARGIN)
    stacks = top._replace(y=top.bottom + 6)
    boards = top._replace(y=stacks.bottom + 6, height=140 * len(view["lines"]))
    canvas = Canvas(NARROW, int(boards.bottom) + MARGIN)
    canvas.heading(_title(view), _notes(view))
    _draw_village(canvas, view)
    _draw_stacks(canvas, stacks, view)
    canvas.box(top._replace(x=_STACKS.x, width=top.right - _STACKS.x), PANEL, FAINT)
    _draw_card_to_place(canvas, top, view)
    for seat, area in enumerate(boards.rows(len(view["lines"]), gap=5)):
        _draw_board(canvas, area, area.y + 32, view, seat)
        _draw_line(canvas, Area(area.x + 8, area.y + 66, area.width - 14, area.height - 72), view, seat)
    return canvas


def _title(view: Facts) -> str:
    progress = f"Round {view['round']} of {ROUNDS}"
    return f"{progress}: {verdict(view['result'], cooperative=True).lower()}" if view["result"] else progress


def _notes(view: Facts) -> list[str]:
    if result := view["result"]:
        return [f"{fact}: {result[fact]}" for fact in ("cause", "score") if result[fact] is not None]
    kiai = [] if view["kiai"] is None else [f"Kiai of {view['samurai'][view['kiai']].title()}"]
    return [
        *kiai,
        f"{view['samurai'][view['to_act']].title()} decides: {view['phase']}",
        *view["restrictions"],
    ]


def _draw_village(canvas: Canvas, view: Facts) -> None:
    canvas.box(_VILLAGE, PANEL, FAINT)
    rows = [
        ("Barricades", "barricade", GOLD, view["barricades"], view["most_barricades"]),
        ("Farms", "farm", GREEN, len(view["farms"]), FARMS),
        ("Families", "doll", BLUE, len(view["families"]), FAMILIES),
    ]
    for row, (name, icon, colour, left, most) in enumerate(rows):
        y = _VILLAGE.y + 22 + 34 * row
        canvas.text((_VILLAGE.x + 12, y), name, 14)
        canvas.text((_VILLAGE.x + 130, y), f"{left}/{most}", 14, INK, "right", bold=True)
        scale = 10 / max(most, 10)  # There is room for ten.
        for place in range(most):
            at = _VILLAGE.x + 154 + 24 * scale * place, y
            canvas.icon(at, ICONS[icon], 11 * scale, *((colour, None) if place < left else (None, FAINT)))
        canvas.spot(
            Area(_VILLAGE.x + 5, y - 16, _VILLAGE.width - 10, 32),
            name,
            "family" if name == "Families" else name.lower(),
            actions={"add barricade": "add"} if icon == "barricade" else {},
        )
    canvas.text((_VILLAGE.x + 222, y), ", ".join(view["families"]), 12, MUTED, room=162)


def _draw_stacks(canvas: Canvas, panel: Area, view: Facts) -> None:
    canvas.box(panel, PANEL, FAINT)
    top = panel.y + 28
    for place, (stack, colour) in enumerate({"raiders": INK, "intruders": RED, "discards": MUTED}.items()):
        area, size = Area(panel.x + 14 + 70 * place, top, 56, 74), len(view[stack])
        canvas.text((area.at(0.5, 0)[0], top - 13), stack.title(), 13, INK, "middle")
        canvas.box(area, colour if size else None, colour if size else FAINT)
        canvas.text(area.at(0.5, 0.5), size, 26, WHITE if size else MUTED, "middle", bold=True)
        canvas.spot(area, stack.title(), stack, note=f"{counted(size, 'card')}.", actions=_ON_STACK[stack])

    known = [
        (f"{stack[:-1]} {depth}", card)
        for stack in ("raiders", "intruders")
        for depth, card in enumerate(view[stack], start=1)
        if card
    ]
    shown = known if len(known) <= 4 else known[:3]
    for place, (label, card) in enumerate(shown):
        area = Area(panel.x + 236 + 64 * place, top + 8, 58, 62)
        canvas.text((area.at(0.5, 0)[0], top - 4), label, 11, MUTED, "middle")
        _draw_card(
            canvas, area, card, {label.replace("raider", "sink card"): "sink"} if view["unordered"] else {}
        )
    if shown != known:
        canvas.text((panel.x + 457, top + 38), f"+{len(known) - 3} known", 12, MUTED, "middle")
    if view["spare"]:
        canvas.text(
            (panel.right, HEADING - 9),
            f"Spare tokens: {', '.join(view['spare']).title()}",
            12,
            MUTED,
            "right",
        )


def _draw_card_to_place(canvas: Canvas, panel: Area, view: Facts) -> None:
    if view["card"]:
        area = Area(panel.right - 90, panel.y + 28, 76, 74)
        canvas.text((area.at(0.5, 0)[0], area.y - 13), "To place", 13, INK, "middle", bold=True)
        _draw_card(canvas, area, view["card"], {}, INK)


def _draw_board(canvas: Canvas, area: Area, middle: float, view: Facts, seat: int) -> None:
    """All but the line. The defences and the total are set at the height `middle`."""
    canvas.seat_panel(area, seat, seat == view["to_act"], seat in view["passed"])
    canvas.text((area.x + 35, area.y + 16), view["samurai"][seat].title(), 16, bold=True)
    states = {"animal": GOLD, "wounded": RED, "passed": MUTED}
    canvas.tags((area.x + 10, area.y + 37), (tag for tag in states.items() if seat in view[tag[0]]))
    canvas.text((area.x + 10, area.y + 54), _tokens(view, seat), 11, MUTED, room=190)
    canvas.spot(
        area._replace(width=201, height=64),
        view["samurai"][seat].title(),
        view["samurai"][seat],
        *(state for state in ("animal", "wounded") if seat in view[state]),
        *(["token"] if _tokens(view, seat) != "token at home" else []),
        *_borrowed(view, seat),
        actions=_on_samurai(view, seat),
        caption_at=(area.x + 152, area.y + 35),
    )

    defended = {card.split()[1] for card in view["defences"][seat]}
    for place, symbol in enumerate(SYMBOL_NAMES):
        slot = Area(area.x + 206 + 38 * place, middle - 24, 34, 48)
        fill, colour = (_SYMBOL_COLOURS[symbol], WHITE) if symbol in defended else (None, MUTED)
        canvas.box(slot, fill, fill or tint(MUTED, 0.4), radius=4)
        canvas.icon(slot.at(0.5, 0.4), ICONS[symbol], 10, fill and colour, None if fill else colour)
        canvas.text(slot.at(0.5, 0.82), symbol, 10, colour, "middle")
        actions = {f"lose {symbol}": "lose"} if seat == view["to_act"] else {}
        if actions and symbol in (view["card"] or "").split():
            actions["defend"] = "defend"
        note = "Defended." if symbol in defended else "Not yet defended."
        canvas.spot(slot, symbol.title(), symbol, "defend", note=note, actions=actions)

    total, kiai = view["totals"][seat], view["kiai_values"][seat]
    x, y = area.right - 34, middle
    canvas.text((x, y - 6), f"{total}/{kiai}", 19, RED if total > kiai else INK, "middle", bold=True, room=56)
    canvas.text((x, y + 14), "over" if total > kiai else f"{kiai - total} to Kiai", 11, MUTED, "middle")
    canvas.spot(Area(x - 31, y - 22, 62, 46), "Kiai", "kiai", note=f"His line is at {total} of {kiai}.")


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
    own = "token at home" if holder == seat else f"token with {view['samurai'][holder].title()}"
    return f"{own}; has {', '.join(borrowed).title()}" if borrowed else own


def _draw_line(canvas: Canvas, area: Area, view: Facts, seat: int) -> None:
    """A card is as wide as its value, so the line reaches along the track as far as its total."""
    line, total, kiai = view["lines"][seat], view["totals"][seat], view["kiai_values"][seat]
    spaces = max(_TRACK, total)
    step = area.width / spaces
    for space in range(1, spaces + 1):
        cell = Area(area.x + (space - 1) * step, area.bottom - 13, step - 2, 13)
        fill = INK if space == kiai else tint(RED, 0.16) if space > kiai else FAINT
        canvas.box(cell, fill, radius=3)
        label, colour = (f"Kiai {kiai}", WHITE) if space == kiai else (str(space), MUTED)
        canvas.text(cell.at(0.5, 0.5), label, 10, colour, "middle", room=cell.width - 3)

    def index_of(card: str, x: float) -> Area:
        return Area(x, area.y, int(card.split()[0]) * step - 2, area.height - 15)

    x, is_acting = area.x, seat == view["to_act"]
    on_last = _aimed_at(view, seat, "lift", "strike") | ({"suffer penalty": "suffer"} if is_acting else {})
    for number, card in enumerate(line, start=1):
        _draw_card(canvas, index_of(card, x), card, on_last if number == len(line) else {})
        x += int(card.split()[0]) * step
    if is_acting and view["phase"] == "card":  # Where the raider would land, as far as the track goes.
        landing = index_of(view["card"], min(x, area.right - step))
        landing = landing._replace(width=min(landing.width, area.right - landing.x))
        canvas.spot(
            landing,
            "Your line",
            "confront",
            actions={"confront": "confront"},
            caption_at=landing.at(0.5, 0.5),
        )


def _draw_card(
    canvas: Canvas, area: Area, card: str, actions: Mapping[str, str], outline: str = MUTED
) -> None:
    value, *words = card.split()
    canvas.box(area, WHITE, outline, radius=4)
    icons = [word for word in words if word in SYMBOL_NAMES or word == "flames"]
    step = min(area.width / 3.3, area.height / 2.2, 24)
    x, y = area.at(0.5, 0.33)
    x -= step * len(icons) / 2
    canvas.text((x, y), value, 1.15 * step, INK, "middle", bold=True)
    for place, icon in enumerate(icons, start=1):
        canvas.icon((x + place * step, y), ICONS[icon], 0.42 * step, _SYMBOL_COLOURS.get(icon, _FIRE))
    penalties = [penalty for word in words if word not in icons for penalty in word.split("+")]
    rows = [" + ".join(penalties)] if area.width > 120 else penalties
    for row, penalty in enumerate(rows):
        x, y = area.at(0.5, 0.76)
        canvas.text(
            (x, y + 11 * (row - (len(rows) - 1) / 2)), penalty, 12, RED, "middle", room=area.width - 4
        )
    note = "".join(f"It can defend the {icon}." for icon in icons if icon in SYMBOL_NAMES)
    flames = ["flames"] if "flames" in icons else []
    canvas.spot(
        area, f"A raider worth {value}", *dict.fromkeys(penalties), *flames, note=note, actions=actions
    )
