"""`replay`: a record as a GIF, or as one self-contained HTML page."""

import base64
import gzip
import json
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import jinja2
import numpy as np
from PIL import GifImagePlugin, Image

from sellsword.agents.names import AgentLike, load_agent, load_recorded
from sellsword.agents.protocol import Agent
from sellsword.engine.narration import narrate
from sellsword.engine.painting import font_file, paint, svg_element
from sellsword.engine.records import Record, read_record
from sellsword.engine.state import State, from_record
from sellsword.kernel.canvas import MARGIN, PAPER, Shape
from sellsword.support.checks import InputError, integer
from sellsword.support.files import (
    PathLike,
    as_path,
    check_writable,
    refuse_to_replace,
    whole_file,
    write_whole,
)
from sellsword_training.watching.advice import ask, default_agent
from sellsword_training.watching.play import HUMAN

MAX_DECISIONS = 10_000

_UNCHANGED = 255  # In a GIF's frame: the place in the palette that lets the frame before show through.
_FRAME_MS, _LAST_FRAME_MS = 800, 4000
_CAPTION_LINES, _LINE_HEIGHT = 3, 18


def replay(
    record: Mapping[str, Any] | PathLike,
    out: PathLike = "replay.html",
    agent: AgentLike | None = None,
    seat: int | None = None,
    all_hands: bool = False,
    force: bool = False,
) -> Path:
    """Write `out`, which ends in .html or .gif. With `force` it may replace a file.

    It looks through the eyes of `seat`, by default those of the seat to act. A page shows what `agent` makes
    of each decision, by default the agent that took it.
    """
    out = as_path(out)
    if out.suffix.lower() not in (".html", ".gif"):
        raise InputError(f"a replay's name must end in .html or .gif, not {out}")
    check_writable(out)
    if not force or out.is_dir():
        refuse_to_replace(
            out, "choose another name" if out.is_dir() else "choose another name, or pass --force"
        )
    parsed = read_record(record)
    if len(parsed.actions) > MAX_DECISIONS:
        raise InputError(
            f"the record has {len(parsed.actions):,} actions, and a replay shows at most {MAX_DECISIONS:,}"
        )
    last = from_record(parsed)
    seat = None if seat is None else integer(seat, "seat", 0, last.num_players - 1)
    if out.suffix.lower() == ".gif":
        last.spec.drawing()  # Refuses a game without pictures.
        if agent is not None:
            warnings.warn("agent has no effect on a GIF: only a page shows probabilities", stacklevel=2)
        with whole_file(out) as file:
            _write_gif(file, _pictures(parsed, last, seat, all_hands), len(parsed.actions))
    else:
        if all_hands and seat is not None:
            warnings.warn("seat has no effect on a page that opens with all hands shown", stacklevel=2)
        eyes = "all" if all_hands else "acting" if seat is None else str(seat)
        write_whole(out, _page(parsed, last, _advisers(parsed, last, agent), eyes))
    return out


def _positions(record: Record, last: State) -> Iterator[tuple[State, Callable[[int], list[str]]]]:
    """The one before each action, and `last`. Each comes with what a seat saw of the action that led to it."""
    game = from_record(record.model_copy(update={"actions": (), "forfeited": False}))
    news: Callable[[int], list[str]] = lambda _: []  # noqa: E731
    for action in record.actions:
        yield game, news
        news, game = partial(narrate, game, action), game.clone()
        game.apply(action)
    yield last, news


def _advisers(record: Record, game: State, agent: AgentLike | None) -> list[Agent | None]:
    """By seat. A person's seat gets the agent that gives hints."""
    if agent is not None or not record.players:
        return [
            load_agent(default_agent(game.spec) if agent is None else agent, game.spec)
        ] * game.num_players
    loaded: dict[object, Agent | None] = {}
    for player in dict.fromkeys(record.players):
        try:
            is_human = player.name == HUMAN
            loaded[player] = (
                load_agent(default_agent(game.spec), game.spec)
                if is_human
                else load_recorded(player, game.spec)
            )
        except InputError as error:
            warnings.warn(f"{error}. To see its probabilities, name it with --agent", stacklevel=3)
            loaded[player] = None
    return [loaded[player] for player in record.players]


def _pictures(record: Record, last: State, seat: int | None, all_hands: bool) -> Iterator[Image.Image]:
    for game, news in _positions(record, last):
        viewer = (game.current_seat or 0) if seat is None else seat
        canvas = game.canvas(viewer, all_hands)
        caption = textwrap.wrap(" ".join(news(viewer)), canvas.width // 7, max_lines=_CAPTION_LINES)
        for row, line in enumerate(caption):
            canvas.text(
                (MARGIN, canvas.height + _LINE_HEIGHT * row), line, 14, room=canvas.width - 2 * MARGIN
            )
        canvas.height += _CAPTION_LINES * _LINE_HEIGHT
        yield paint(canvas)


def _write_gif(file: BinaryIO, pictures: Iterator[Image.Image], last_step: int) -> None:
    """A frame at a time: `Image.save` would hold them all, at nearly a megabyte each."""
    before = None
    for step, picture in enumerate(pictures):
        frame, pixels = picture.quantize(_UNCHANGED, Image.Quantize.FASTOCTREE), np.asarray(picture)
        frame.putpalette(bytes(frame.getpalette() or []).ljust(3 * (_UNCHANGED + 1), b"\0"))
        if before is None:
            file.writelines(GifImagePlugin.getheader(frame.copy(), info={"loop": 0})[0])
        else:
            frame.paste(_UNCHANGED, mask=Image.fromarray((pixels == before).all(axis=2)))
        duration = _LAST_FRAME_MS if step == last_step else _FRAME_MS
        layering = {"disposal": 1, "transparency": _UNCHANGED, "include_color_table": True}
        file.writelines(GifImagePlugin.getdata(frame, (0, 0), duration=duration, **layering))
        before = pixels
    file.write(b";")  # GIF's trailer.


def _page(record: Record, last: State, advisers: list[Agent | None], eyes: str) -> str:
    spec, seats = last.spec, range(last.num_players)
    # Pictures differ little, so each is a list of places in one list of shapes, and equal lists are shared.
    shapes: dict[Shape, int] = {}
    scenes: dict[str | tuple[int, ...], int] = {}

    def scene(game: State, seat: int, all_hands: bool = False) -> int:
        shown: str | tuple[int, ...]
        if spec.draw:
            shown = tuple(
                shapes.setdefault(shape, len(shapes)) for shape in game.canvas(seat, all_hands).shapes
            )
        else:
            shown = game.describe(seat, all_hands)
        return scenes.setdefault(shown, len(scenes))

    steps = []
    for (game, news), action in zip(_positions(record, last), [*record.actions, None], strict=True):
        acting = game.current_seat
        adviser = None if acting is None else advisers[acting]
        steps.append(
            {
                "seat": acting,
                "scenes": {"all": scene(game, 0, True), **{str(seat): scene(game, seat) for seat in seats}},
                "news": [news(seat) for seat in seats],
                "legal": [game.action_name(legal) for legal in game.legal_actions()],
                "played": action and game.action_name(spec.action_number(action)),
                "advice": adviser and ask(adviser, game.turn())._asdict(),
            }
        )
    data = {
        "cooperative": spec.cooperative,
        "players": [player.name for player in record.players],
        "shapes": [svg_element(shape) for shape in shapes],
        "scenes": list(scenes),
        "steps": steps,
    }
    template = jinja2.Template(Path(__file__).with_name("replay.html").read_text("utf-8"), autoescape=True)
    page: str = template.render(
        title=spec.title,
        options=last.options.plain(),
        seats=seats,
        eyes=eyes,
        canvas=last.canvas(0) if spec.draw else None,
        paper=PAPER,
        font=base64.b64encode(font_file()).decode(),
        last_step=len(record.actions),
        data=base64.b64encode(gzip.compress(json.dumps(data).encode(), mtime=0)).decode(),
    )
    return page
