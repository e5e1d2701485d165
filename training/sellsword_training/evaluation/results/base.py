"""What all results share, and the words for it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from sellsword.engine.records import Player
from sellsword.engine.registry import registered_game
from sellsword.support.checks import InputError, Model, between
from sellsword_training.tabulating.frames import beside, options_as_columns
from sellsword_training.tabulating.tables import Tabulated

FORMAT = 3  # The fields that were added since format 1 have defaults, so older results read as they are.

Interval = tuple[float, float]


class Rate(Model):
    win_rate: float
    win_rate_ci: Interval

    def __str__(self) -> str:
        return percent(self.win_rate, self.win_rate_ci)


class Result(Tabulated):
    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    sellsword: str
    play: Literal["sampled", "greedy"]


class GameResult(Result):
    game: str
    version: int
    options: dict[str, Any]
    seed: int

    @property
    def game_id(self) -> str:
        """The game's name with its version."""
        return f"{self.game}-v{self.version}"

    @property
    def setting(self) -> str:
        return f"{self.game_id} {in_brackets(self.options)}"

    def _with_setting(self, figures: Mapping[str, Any]) -> dict[str, Any]:
        """A row of `to_frame`, which says at which table it was measured."""
        options = self.options  # Without the dials at their defaults, and any that positions don't share.
        if not figures.get("positions"):
            with suppress(InputError):  # A user's game may not have been imported.
                options = options_as_columns(registered_game(self.game, self.version).parse_options(options))
        return beside({**figures, "game": self.game_id, "seed": self.seed, "play": self.play}, options)


class Usage(Model):
    """What the agents that are paid by the call took, over all the games."""

    calls: int  # Retries included.
    retries: int
    failures: int

    @classmethod
    def of(cls, counts: Iterable[int]) -> Self:
        return cls(**dict(zip(cls.model_fields, counts, strict=True)))


class Difference(Model):
    difference: float
    difference_ci: Interval

    @property
    def is_settled(self) -> bool:
        """Whether the interval leaves out 0."""
        return not self.difference_ci[0] <= 0 <= self.difference_ci[1]


def percent(rate: float, bounds: Interval | None) -> str:
    return f"{rate:.1%}" + (" ({:.1%} to {:.1%})".format(*bounds) if bounds else "")


def points(difference: float, bounds: Interval | None) -> str:
    interval = f" ({100 * bounds[0]:+.1f} to {100 * bounds[1]:+.1f})" if bounds else ""
    return f"{100 * difference:+.1f} points{interval}"


def in_brackets(options: Mapping[str, object]) -> str:
    return f"({listing(f'{name}={value}' for name, value in options.items() if value is not None)})"


def usage_rows(by_label: Mapping[str, Usage | None]) -> list[tuple[str, str]]:
    return [
        (label, listing(f"{number:,} {name}" for name, number in usage))
        for label, usage in by_label.items()
        if usage
    ]


def provenance_rows(result: GameResult, agents: Sequence[Player]) -> list[tuple[str, str]]:
    is_greedy = {agent.name: agent.greedy for agent in agents if agent.sha256 or agent.greedy}
    mixed = [name for name in is_greedy if is_greedy[name]] if not all(is_greedy.values()) else []
    return [
        ("game", result.setting),
        ("play", f"{result.play}, seed {result.seed}, Sellsword {result.sellsword}"),
        *([("greedy only", listing(mixed))] if mixed else []),
        *hash_rows(agents),
    ]


def hash_rows(agents: Sequence[Player]) -> list[tuple[str, str]]:
    hashes = {agent.name: agent.sha256 or agent.source_sha256 for agent in agents}
    return [("sha256", f"{sha256[:16]} {name}") for name, sha256 in hashes.items() if sha256]


def listing(words: Iterable[str]) -> str:
    return ", ".join(words)
