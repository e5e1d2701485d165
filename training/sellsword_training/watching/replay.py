"""`replay`: a record as a GIF, or as one self-contained HTML page."""

import base64
import gzip
import io
import json
import textwrap
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from sellsword.agents.names import AgentLike, load_agent, load_recorded
from sellsword.agents.protocol import Agent
from sellsword.engine.narration import narrate
from sellsword.engine.painting import font_file, paint, svg_element
from sellsword.engine.records import Record, read_record
from sellsword.engine.state import State, from_record
from sellsword.kernel.canvas import MARGIN, PAPER, Shape
from sellsword.support.checks import InputError, integer
from sellsword.support.files import PathLike, as_path, refuse_to_replace, write_whole
from sellsword_training.watching.advice import ask, default_agent
from sellsword_training.watching.play import HUMAN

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
    if not force:
        refuse_to_replace(out, "choose another name, or pass --force")
    parsed = read_record(record)
    games = _every_position(parsed)
    seat = None if seat is None else integer(seat, "seat", 0, games[0].num_players - 1)
    if out.suffix.lower() == ".gif":
        write_whole(out, _gif(parsed, games, seat, all_hands))
    else:
        eyes = "all" if all_hands else "acting" if seat is None else str(seat)
        write_whole(out, _page(parsed, games, _advisers(parsed, games[0], agent), eyes))
    return out


def _every_position(record: Record) -> list[State]:
    """One before each action, and the last."""
    last = from_record(record)
    game, games = from_record(record.model_copy(update={"actions": (), "forfeited": False})), []
    for action in record.actions:
        games.append(game.clone())
        game.apply(action)
    return [*games, last]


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


def _gif(record: Record, games: list[State], seat: int | None, all_hands: bool) -> bytes:
    frames = []
    for step, game in enumerate(games):
        viewer = (game.current_seat or 0) if seat is None else seat
        canvas = game.canvas(viewer, all_hands)
        news = narrate(games[step - 1], record.actions[step - 1], viewer) if step else []
        caption = textwrap.wrap(" ".join(news), canvas.width // 7, max_lines=_CAPTION_LINES)
        for row, line in enumerate(caption):
            canvas.text(
                (MARGIN, canvas.height + _LINE_HEIGHT * row), line, 14, room=canvas.width - 2 * MARGIN
            )
        canvas.height += _CAPTION_LINES * _LINE_HEIGHT
        frames.append(paint(canvas).quantize(method=Image.Quantize.FASTOCTREE))
    file, durations = io.BytesIO(), [*[_FRAME_MS] * len(record.actions), _LAST_FRAME_MS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()


def _page(record: Record, games: list[State], advisers: list[Agent | None], eyes: str) -> str:
    spec, seats = games[0].spec, range(games[0].num_players)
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
    for step, (game, action) in enumerate(zip(games, [*record.actions, None], strict=True)):
        acting = game.current_seat
        adviser = None if acting is None else advisers[acting]
        steps.append(
            {
                "seat": acting,
                "scenes": {"all": scene(game, 0, True), **{str(seat): scene(game, seat) for seat in seats}},
                "news": [
                    narrate(games[step - 1], record.actions[step - 1], seat) if step else [] for seat in seats
                ],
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
        options=games[0].options.plain(),
        seats=seats,
        eyes=eyes,
        canvas=games[0].canvas(0) if spec.draw else None,
        paper=PAPER,
        font=base64.b64encode(font_file()).decode(),
        last_step=len(record.actions),
        data=base64.b64encode(gzip.compress(json.dumps(data).encode(), mtime=0)).decode(),
    )
    return page
