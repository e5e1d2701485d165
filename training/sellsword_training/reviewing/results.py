"""What `review` returns. Each result is also a JSON file with a `kind` and a `format`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, Literal

from sellsword.engine.records import Player, Stint, player_at
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import Model
from sellsword.support.wording import counted
from sellsword_training.evaluation.results.base import hash_rows
from sellsword_training.tabulating.frames import with_bounds
from sellsword_training.tabulating.tables import Tabulated, TextTable

FORMAT = 2
UNNAMED = "unnamed"  # The player of a record that names none.

_KINDS_SHOWN = 10
_NO_MISTAKE = "no move cost more than the noise"


class ReviewedMove(Model):
    number: int  # Among the record's actions, from 1.
    seat: int
    played: str
    best: str  # The same as `played`, if nothing better was found.
    cost: float  # The chance of winning that `best` would have added.
    cost_ci: tuple[float, float]
    within_noise: bool  # The interval includes 0.
    win_chance: float  # The mover's, with the move that it played, as far as it could see.


class ReviewResult(Tabulated):
    format: int = FORMAT
    sellsword: str
    game: str
    version: int
    agent: Player  # The judge.
    seed: int


class Review(ReviewResult):
    """What each move of a game cost. `to_frame` gives a row for each move that was judged."""

    kind: Literal["review"] = "review"
    players: tuple[Player, ...]  # By seat, if the record names them.
    replaced: tuple[Stint, ...] = ()  # As in the record.
    moves: Sequence[ReviewedMove]
    turning_points: Sequence[ReviewedMove]  # The few costliest moves beyond the noise, in the order of play.

    def player_of(self, move: ReviewedMove) -> str:
        """The name of the player who made a move."""
        player = player_at(self.players, self.replaced, move.number - 1, move.seat)
        return player.name if player else UNNAMED

    def tables(self) -> list[TextTable]:
        columns = ("move", "seat", "played", "chance to win", "better", "cost")
        return [
            _table_or("none to judge", "Moves", [*map(_move_row, self.moves)], columns),
            _table_or(_NO_MISTAKE, "Turning points", [*map(_move_row, self.turning_points)], columns),
            _review_notes(self, "with a 95% interval", self.players),
        ]

    def _headline(self) -> str:
        return f"{counted(len(self.moves), 'move')} of {self.game}-v{self.version}"

    def _frame_rows(self) -> Iterator[dict[str, Any]]:
        for move in self.moves:
            facts = move.model_dump(exclude={"cost", "cost_ci"})
            yield {"player": self.player_of(move), **facts, **with_bounds("cost", move.cost, move.cost_ci)}


class MistakeKind(Model):
    """Moves that cost more than the noise, where one sort of action was played and one sort was best."""

    played: str
    best: str
    count: int
    cost_per_game: float
    worst: ReviewedMove
    worst_record: str


class PlayerSummary(Model):
    games: int
    moves: int
    kinds: Sequence[MistakeKind]  # The costliest first.


class FolderReview(ReviewResult):
    """The reviews of a folder of records. `to_frame` gives a row for each move that was judged."""

    kind: Literal["folder review"] = "folder review"
    players: dict[str, PlayerSummary]  # By name.
    games: dict[str, Review]  # By file name.

    def tables(self) -> list[TextTable]:
        tables, columns = [], ("played", "better", "times", "cost a game", "the worst")
        for name, player in self.players.items():
            rows = [
                (
                    kind.played,
                    f"another {kind.best}" if kind.best == kind.played else kind.best,
                    f"{kind.count:,}",
                    f"{100 * kind.cost_per_game:.1f}",
                    f"{kind.worst_record}, move {kind.worst.number}",
                )
                for kind in player.kinds[:_KINDS_SHOWN]
            ]
            extent = f"{counted(player.moves, 'move')} of {counted(player.games, 'game')}"
            tables.append(
                _table_or(_NO_MISTAKE, f"Costliest kinds of move of {name}, in {extent}", rows, columns)
            )
        players = [one for game in self.games.values() for one in game.players]
        return [*tables, _review_notes(self, "of the moves that cost more than the noise", players)]

    def _headline(self) -> str:
        return f"{counted(len(self.games), 'game')} of {self.game}-v{self.version}"

    def _frame_rows(self) -> Iterator[dict[str, Any]]:
        return ({"record": name, **row} for name, game in self.games.items() for row in game._frame_rows())


def summarise(reviews: Mapping[str, Review], spec: GameSpec) -> dict[str, PlayerSummary]:
    by_player, sorts = defaultdict(list), _sorts_of(spec.actions)
    for record, game in reviews.items():
        for move in game.moves:
            by_player[game.player_of(move)].append((record, move))
    return {player: _summary(moves, sorts) for player, moves in by_player.items()}


def _summary(moves: Sequence[tuple[str, ReviewedMove]], sorts: Mapping[str, str]) -> PlayerSummary:
    games, by_kind, kinds = len({record for record, _ in moves}), defaultdict(list), []
    for record, move in moves:
        if not move.within_noise:
            by_kind[sorts[move.played], sorts[move.best]].append((record, move))
    for (played, best), mistakes in by_kind.items():
        record, worst = max(mistakes, key=lambda mistake: mistake[1].cost)
        cost = sum(move.cost for _, move in mistakes) / games
        kinds.append(
            MistakeKind(
                played=played,
                best=best,
                count=len(mistakes),
                cost_per_game=cost,
                worst=worst,
                worst_record=record,
            )
        )
    kinds.sort(key=lambda kind: -kind.cost_per_game)
    return PlayerSummary(games=games, moves=len(moves), kinds=kinds)


def _sorts_of(actions: Sequence[str]) -> dict[str, str]:
    """Actions with the same first word are of one sort, which is named by the words that they all begin with."""
    families = defaultdict(list)
    for action in actions:
        families[action.partition(" ")[0]].append(action.split(" "))
    return {
        " ".join(words): _shared_start(family) + " ..." * (len(family) > 1)
        for family in families.values()
        for words in family
    }


def _shared_start(phrases: Sequence[Sequence[str]]) -> str:
    alike = takewhile(lambda words: len(set(words)) == 1, zip(*phrases, strict=False))
    return " ".join(words[0] for words in alike)


def _move_row(move: ReviewedMove) -> list[str]:
    row = [str(move.number), str(move.seat), move.played, f"{move.win_chance:.0%}"]
    cost = "{:.1f} ({:.1f} to {:.1f})".format(*(100 * figure for figure in (move.cost, *move.cost_ci)))
    cost += ", within the noise" * move.within_noise
    return row + (["", ""] if move.best == move.played else [move.best, cost])


def _review_notes(result: Review | FolderReview, of_costs: str, players: Sequence[Player]) -> TextTable:
    notes = [
        ("cost", f"points of the mover's chance of winning, from what it could see, {of_costs}"),
        ("judge", f"{result.agent.name}, seed {result.seed}, Sellsword {result.sellsword}"),
        *hash_rows(players),
    ]
    return TextTable(f"Review of {result.game}-v{result.version}", notes)


def _table_or(empty: str, title: str, rows: Sequence[Sequence[str]], columns: Sequence[str]) -> TextTable:
    return TextTable(title, rows, columns) if rows else TextTable(title, [[empty]])
