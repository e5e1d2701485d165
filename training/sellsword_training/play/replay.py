"""`replay`: a record as a GIF, or as one self-contained HTML page."""

from __future__ import annotations

import base64
import gzip
import json
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from PIL import GifImagePlugin, Image

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import AgentLike, load_agent, load_recorded
from sellsword.display.help import help_for
from sellsword.display.painting import paint
from sellsword.engine.records import Player, Record, read_record
from sellsword.engine.starts import from_record
from sellsword.engine.state import State
from sellsword.kernel.canvas import MARGIN
from sellsword.kernel.spec import Facts
from sellsword.support.checks import InputError, integer
from sellsword.support.files import (
    PathLike,
    as_path,
    check_writable,
    refuse_to_replace,
    whole_file,
    write_whole,
)
from sellsword_training.play.hints import ask, default_agent
from sellsword_training.play.page import Scenes, legal_moves, page_view, render
from sellsword_training.play.review_section import findings
from sellsword_training.play.session import HUMAN

MAX_DECISIONS = 10_000

_UNCHANGED = 255  # In a GIF's frame: the place in the palette that lets the frame before show through.
_FRAME_MS, _LAST_FRAME_MS = 800, 4000
_CAPTION_LINES, _LINE_HEIGHT = 3, 18


class Position(NamedTuple):
    game: State
    mover: int | None  # Whose action led to it.
    news: Callable[[int], list[str]]  # What a seat saw of that action.
    played: str | None  # The next action.
    player: Player | None  # Who played it, if the record says.


def replay(
    record: Mapping[str, Any] | PathLike,
    out: PathLike = "replay.html",
    agent: AgentLike | None = None,
    seat: int | None = None,
    all_hands: bool = False,
    force: bool = False,
    review: bool = True,
) -> Path:
    """Turn a record into `out`, an .html page or a .gif. With `force` it may replace a file.

    It looks through the eyes of `seat`, by default those of the seat to act. A page shows what `agent` makes
    of each decision, by default the agent that took it. With `review` it also judges the moves of `seat`: by
    default those of the people, or if none played, all moves.
    """
    out = as_path(out)
    if out.suffix.lower() not in (".html", ".gif"):
        raise InputError(f"a replay's name must end in .html or .gif, not {out}")
    check_writable(out)
    if out.is_dir():
        refuse_to_replace(out)
    if not force:
        refuse_to_replace(out, "choose another name, or pass --force")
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
        named = None if agent is None else load_agent(agent, last.spec)
        advisers = _advisers(parsed, last, named)
        data = page_data(dict(enumerate(positions_of(parsed, last))), advisers.__getitem__)
        packed = base64.b64encode(gzip.compress(json.dumps(data).encode(), mtime=0)).decode()
        markup = findings(parsed, last, named, seat) if review else ""
        write_whole(out, replay_page(parsed, last, eyes, packed=packed, findings=markup))
    return out


def positions_of(record: Record, last: State) -> Iterator[Position]:
    """The one before each action, and `last`."""
    game = from_record(record.before(0))
    news: Callable[[int], list[str]] = lambda _: []  # noqa: E731
    mover = None
    for index, action in enumerate(record.actions):
        played = game.action_name(game.action_number(action))
        yield Position(game, mover, news, played, record.player_at(index, game.current_seat or 0))
        mover, news, game = game.current_seat, partial(game.narrate, action), game.clone()
        game.apply(action)
    yield Position(last, mover, news, None, record.player_at(len(record.actions), last.current_seat or 0))


def _advisers(record: Record, game: State, agent: BaseAgent | None) -> dict[Player | None, BaseAgent | None]:
    """The agent whose probabilities are shown, by player. A person gets the agent that gives hints."""
    spec = game.spec
    if agent is not None or not record.players:
        return dict.fromkeys([None, *record.all_players], agent or default_agent(spec))
    loaded: dict[Player | None, BaseAgent | None] = {}
    for player in dict.fromkeys(record.all_players):
        try:
            loaded[player] = default_agent(spec) if player.name == HUMAN else load_recorded(player, spec)
        except InputError as error:
            warnings.warn(f"{error}. To see its probabilities, name it with --agent", stacklevel=3)
            loaded[player] = None
    return loaded


def _pictures(record: Record, last: State, seat: int | None, all_hands: bool) -> Iterator[Image.Image]:
    for game, _, news, *_ in positions_of(record, last):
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


def page_data(
    positions: Mapping[int, Position], adviser_of: Callable[[Player | None], BaseAgent | None]
) -> Facts:
    """Some steps of a replay, by number, as every seat saw them."""
    scenes, steps = Scenes(next(iter(positions.values())).game.spec), {}
    for number, (game, mover, news, played, player) in positions.items():
        acting, views = game.current_seat, [page_view(game, seat) for seat in range(game.num_players)]
        adviser = None if acting is None else adviser_of(player)
        steps[number] = {
            "seat": acting,
            "scenes": {
                "all": scenes.add(views[0], views),
                **{str(view["seat"]): scenes.add(view) for view in views},
            },
            "mover": mover,
            "news": [news(seat) for seat in range(game.num_players)],
            "moves": [] if acting is None else legal_moves(game, views[acting]),
            "played": played,
            "player": player and player.name,
            "advice": adviser and ask(adviser, game.turn())._asdict(),
        }
    return {**scenes.plain(), "steps": steps}


def replay_page(record: Record, last: State, eyes: str, **parts: object) -> str:
    """`parts` are either all that a file holds, or how a page asks a server for it."""
    players, options = [player.name for player in record.players], last.options.plain()
    return render(
        "replay.html",
        last.spec,
        players=players,
        options=options,
        help=help_for(last.spec, last.options),
        last_step=len(record.actions),
        eyes=eyes,
        **parts,
    )
