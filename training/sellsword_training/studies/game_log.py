"""`game_log`: what happened in games, as three tables that join."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from sellsword.agents.players import with_one_name_each
from sellsword.engine.records import Record, read_record, read_records
from sellsword.engine.registry import registered_game
from sellsword.engine.starts import from_record, set_up_position, start_of
from sellsword.engine.state import State
from sellsword.kernel.reports import named_facts
from sellsword.support.checks import InputError, as_list
from sellsword.support.files import PathLike, as_path
from sellsword.support.wording import counted
from sellsword_training.evaluation.playing.games import is_player
from sellsword_training.evaluation.playing.match import MOST_GAMES_WITH_MOVES
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.studies.run import Run
from sellsword_training.tabulating.frames import DataFrame, beside, options_as_columns, pandas
from sellsword_training.tabulating.tables import Tabulated

_AT_THE_DEAL = -1  # The step of what happens before the first decision.


class _Game(NamedTuple):
    origin: dict[str, Any]  # Its first columns.
    start: State
    actions: str  # A character for each.
    players: list[str] | None  # By seat, if known.
    is_forfeited: bool = False
    movers: Sequence[str] = ()  # Who played each action, if a seat changed hands.

    def replay(self) -> Iterator[tuple[State, int]]:
        """Each action with the table before it, which is one object that moves on."""
        table = self.start.clone()
        for action in map(ord, self.actions):
            yield table, action
            table.apply(action)


def game_log(
    source: Evaluation | State | Mapping[str, Any] | PathLike, pieces: Sequence[str] | str = ()
) -> GameLog:
    """The games of an evaluation's result, a record, or a folder of records, as pandas DataFrames.

    `pieces` names pieces of the observation, which `moves` then has as the mover saw them.
    """
    if isinstance(source, Run):
        raise InputError("a run keeps no games: evaluate it, and give that result")
    if isinstance(source, Tabulated) and not isinstance(source, Evaluation):
        raise InputError(
            f"game_log takes the result of one evaluation, not a {type(source).__name__}. "
            "Give a part of it, such as a comparison's `a`, or one of a suite's `tasks`"
        )
    games = _evaluated(source) if isinstance(source, Evaluation) else _recorded(source)
    return GameLog(list(games), list(dict.fromkeys(as_list(pieces))))


class GameLog:
    """Three DataFrames that join on `game`, and the last two on `step` as well. Each is made on first use."""

    def __init__(self, games: Sequence[_Game], pieces: Sequence[str]) -> None:
        self._games, self._pieces = games, pieces
        specs = {game.start.spec: None for game in games}
        self._columns = {spec: spec.layout.columns(pieces) for spec in specs}
        if len({tuple(spec.layout.pieces[name].shape for name in pieces) for spec in specs}) > 1:
            raise InputError("these games differ in the shapes of those pieces: give the records of one game")
        pandas()

    def __repr__(self) -> str:
        moves = sum(len(game.actions) for game in self._games)
        return (
            f"<GameLog: {counted(len(self._games), 'game')}, {moves:,} moves. See .games, .moves and .events>"
        )

    @cached_property
    def games(self) -> DataFrame:
        """A row for each game: where it is from, who played and who began, what was dealt, and how it ended."""
        rows = [_row_of(number, game) for number, game in enumerate(self._games)]
        frame = pandas().DataFrame(rows)
        if "seed" in frame and frame["seed"].dtype.kind not in "iu":  # As floats, seeds would lose digits.
            frame["seed"] = pandas().array([row["seed"] for row in rows], "UInt64")
        return frame

    @cached_property
    def moves(self) -> DataFrame:
        """A row for each decision. A move that the rules force, as the only legal one, is no decision."""
        lengths = [len(game.actions) for game in self._games]
        numbers = np.empty((sum(lengths), 5), np.int64)
        seen = np.empty((len(numbers), len(next(iter(self._columns.values())))), np.float32)
        agents, actions, row = dict[str, int](), dict[str, int](), 0
        for game in self._games:
            names, columns = game.start.spec.actions, self._columns[game.start.spec]
            players = [agents.setdefault(name, len(agents)) for name in game.players or ()]
            movers = (agents.setdefault(name, len(agents)) for name in game.movers)
            for table, action in game.replay():
                seat = table.current_seat or 0
                code = actions.setdefault(names[action], len(actions))
                numbers[row] = (
                    table.steps,
                    seat,
                    next(movers, players[seat]) if players else -1,
                    code,
                    len(table.legal_actions()),
                )
                if self._pieces:
                    seen[row] = table.observation(seat)[columns]
                row += 1
        steps, seats, agent_codes, action_codes, legal = numbers.T
        ours = {
            "game": np.repeat(np.arange(len(lengths)), lengths),
            "step": steps,
            "seat": seats,
            "agent": pandas().Categorical.from_codes(agent_codes, list(agents)),
            "action": pandas().Categorical.from_codes(action_codes, list(actions)),
            "legal_actions": legal,
        }
        return pandas().DataFrame(beside(ours, dict(zip(self._piece_columns(), seen.T, strict=True))))

    @cached_property
    def events(self) -> DataFrame:
        """A row for each thing that the rules reported, in order, with the `step` of the decision that led to it."""
        rows = []
        for number, game in enumerate(self._games):
            spec, seats = game.start.spec, game.start.num_players
            reported = [(_AT_THE_DEAL, game.start.reports_of_deal())]
            reported += enumerate(game.start.reports_of(map(ord, game.actions)), game.start.steps)
            rows += [
                beside(
                    {"game": number, "step": step, "event": event},
                    named_facts(facts, spec.events.get(event), seats),
                )
                for step, reports in reported
                for event, *facts in reports
            ]
        # As objects, so that whole numbers and flags stay such beside the rows that lack them.
        frame = (
            pandas().DataFrame(rows or {"game": [], "step": [], "event": []}, dtype=object).convert_dtypes()
        )
        return frame.astype({"game": "int64", "step": "int64", "event": "category"})

    def _piece_columns(self) -> list[str]:
        """A piece of several numbers has a column for each, as in `hand_3` or `line_0_3`."""
        pieces = self._games[0].start.spec.layout.pieces
        return [
            "_".join([name, *map(str, index)])
            for name in self._pieces
            for index in product(*map(range, pieces[name].shape))
        ]


def _row_of(number: int, game: _Game) -> dict[str, Any]:
    start, end = game.start, game.start.clone()
    for action in map(ord, game.actions):
        end.apply(action)
    if game.is_forfeited and not end.is_over:
        end.forfeit()
    ours = {"game": number, **game.origin, "game_id": start.spec.id, "players": game.players}
    ours["first_seat"] = start.current_seat
    if start.spec.cooperative:
        ours["win"] = float(bool(end.winners)) if end.is_over else None
    ending = end.result or {"winners": None, "steps": end.steps}
    return beside(beside(beside(ours, ending), start.opening()), options_as_columns(start.options))


def _evaluated(result: Evaluation) -> Iterator[_Game]:
    played = result.played
    if played.moves is None:
        raise InputError(
            "this result has no moves. One that was read from a file has none, nor one from kept games of an earlier "
            f"release, nor one of over {MOST_GAMES_WITH_MOVES:,} games: evaluate again, or give a folder of records"
        )
    spec = played.spec or registered_game(result.game, result.version, "the result")
    positions = [set_up_position(spec, position) for position in played.positions]
    options = None if positions else spec.parse_options(result.options)
    for row, actions in zip(result.rows, played.moves, strict=True):
        start = State.deal(spec, options, row["seed"]) if options else positions[row["deal"]]
        origin: dict[str, Any] = {name: row[name] for name in ("deal", "seed", "position") if name in row}
        origin |= {"agent_seat": row["seat"], "win": row["win"]}
        players = [name for column, name in row.items() if is_player(column) and name is not None]
        yield _Game(origin, start, actions, players)


def _recorded(source: State | Mapping[str, Any] | PathLike) -> Iterator[_Game]:
    records: dict[str, Record]
    if isinstance(source, str | os.PathLike):
        path = as_path(source)
        records = read_records(source) if source and path.is_dir() else {path.name: read_record(source)}
    else:
        records = {"": read_record(source.record() if isinstance(source, State) else source)}
    for name, record in with_one_name_each(records).items():
        try:
            end = from_record(record)
        except InputError as error:
            raise InputError(f"{name}: {error}" if name else str(error)) from None
        actions = "".join(chr(end.action_number(move.action)) for move in end.history)
        origin = {"record": name or None, "seed": record.seed}
        players = [one.name for one in record.players] or None
        movers = (record.player_at(index, seat) for index, (seat, _) in enumerate(end.history))
        names = [one.name for one in movers if one] if record.replaced else ()
        yield _Game(origin, start_of(record), actions, players, record.forfeited, names)
