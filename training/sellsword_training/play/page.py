"""What the pages for playing and for replaying share: their templates, and tables and moves as page data."""

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from sellsword.display.help import help_for
from sellsword.display.painting import font_file, svg_element
from sellsword.engine.state import State
from sellsword.kernel.canvas import PAPER, SEAT_COLOURS, Area, Canvas, Shape, Spot
from sellsword.kernel.spec import Facts, GameSpec
from sellsword_training.play.hints import topics_in

# What every view has, and a page says anyway.
_IN_THE_HEADING = ("game", "options", "seat", "to_act", "result", "you")


def render(template: str, spec: GameSpec, **facts: Any) -> str:
    font = base64.b64encode(font_file()).decode() if spec.draw else ""
    shared = {"spec": spec, "font": font, "paper": PAPER, "seat_colours": SEAT_COLOURS}
    return _templates().get_template(template).render(shared | facts)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def page_view(game: State, seat: int, is_you: bool = False) -> Facts:
    """A view that also says which seat, if any, a game's words and pictures may call "you"."""
    return game.view(seat) | {"you": seat if is_you else None}


def in_words(spec: GameSpec, view: Facts, action: str) -> str:
    return spec.phrase(view, action) if spec.phrase else action


def legal_moves(game: State, view: Facts) -> list[Facts]:
    """`view` is that of the seat to act."""
    spec, glossary = game.spec, help_for(game.spec, game.options).glossary
    return [
        {
            "name": name,
            "words": in_words(spec, view, name),
            "note": spec.annotate(view, name) if spec.annotate else "",
            "topics": topics_in(name, glossary),
        }
        for name in map(game.action_name, game.legal_actions())
    ]


class _Picture(NamedTuple):
    width: int
    height: int
    shapes: tuple[int, ...]
    focus: Area | None


class _Scene(NamedTuple):
    text: str
    pictures: tuple[_Picture, ...]  # The wide one, and then the narrow one, as far as the game has them.


class Scenes:
    """Tables as a page shows them. They differ little, so they share one list of shapes."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec
        self._drawings = list(filter(None, [spec.draw, spec.draw_narrow])) if spec.draw else []
        self._shapes: dict[Shape | Spot, int] = {}
        self._scenes: dict[_Scene, int] = {}

    def add(self, view: Facts, revealed: Sequence[Facts] = ()) -> int:
        """Add a scene, and return its index. To show all hands, `revealed` has every seat's view."""
        texts = dict.fromkeys(map(self._spec.describe or self._as_lines, revealed or [view]))
        pictures = tuple(self._picture(draw(view, revealed)) for draw in self._drawings)
        return self._scenes.setdefault(_Scene("\n\n".join(texts), pictures), len(self._scenes))

    def plain(self) -> Facts:
        return {"shapes": [*map(svg_element, self._shapes)], "scenes": [*self._scenes]}

    def _picture(self, canvas: Canvas) -> _Picture:
        indices = tuple(self._shapes.setdefault(shape, len(self._shapes)) for shape in canvas.layers())
        return _Picture(canvas.width, canvas.height, indices, canvas.focus)

    def _as_lines(self, view: Facts) -> str:
        """A view as text, for a game that can't describe itself. Without a view, it shows its observation's pieces."""
        pieces = {} if self._spec.view else self._spec.layout.pieces
        names = {name: pieces[name].meaning if name in pieces else name for name in view}
        facts = (f"{names[name]}: {_as_text(view[name])}" for name in view if name not in _IN_THE_HEADING)
        return "\n".join([f"What seat {view['seat']} sees", *facts])


def _as_text(value: object) -> str:
    if isinstance(value, list) and value and all(isinstance(row, list) for row in value):
        return "".join(f"\n    {_as_text(row)}" for row in value)
    if isinstance(value, list):
        return ", ".join(map(_as_text, value)) or "-"
    return np.format_float_positional(value, 3, trim="-") if isinstance(value, float) else str(value)
