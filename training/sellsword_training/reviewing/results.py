"""What `review` returns. Each result is also a JSON file with a `kind` and a `format`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Literal

from sellsword.engine.records import Player
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import Model

FORMAT = 1
UNNAMED = "unnamed"  # The player of a record that names none.


class ReviewedMove(Model):
    number: int  # Among the record's actions, from 1.
    seat: int
    played: str
    best: str  # The same as `played`, if nothing better was found.
    cost: float  # The chance of winning that `best` would have added.
    cost_ci: tuple[float, float]
    within_noise: bool  # The interval includes 0.
    win_chance: float  # The mover's, with the move that it played, as far as it could see.


class ReviewResult(Model):
    format: int = FORMAT
    sellsword: str
    game: str
    version: int
    agent: Player  # The judge.
    seed: int


class Review(ReviewResult):
    kind: Literal["review"] = "review"
    players: tuple[Player, ...]  # By seat, if the record names them.
    moves: Sequence[ReviewedMove]
    turning_points: Sequence[ReviewedMove]  # The few costliest moves beyond the noise, in the order of play.

    def player_of(self, move: ReviewedMove) -> str:
        return self.players[move.seat].name if self.players else UNNAMED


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
    kind: Literal["folder review"] = "folder review"
    players: dict[str, PlayerSummary]  # By name.
    games: dict[str, Review]  # By file name.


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
