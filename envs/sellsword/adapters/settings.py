"""The arguments that the environments share: the game's options, `on_illegal`, and who sits where."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from sellsword.agents.names import Others, default_opponent, load_others
from sellsword.engine.state import IllegalActionError
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, choice, integer, unknown

MAX_LIMIT = 10**9  # Of `max_cycles` and `max_episode_steps`.

# A game can end before the learner's first decision. It is then dealt again, but not for ever.
MOST_DEALS = 1000


class UnknownArgumentError(InputError, TypeError):
    """Tools such as TorchRL try keywords of their own, and go by Python's words for refusing one."""


def parse_options(spec: GameSpec, keywords: Mapping[str, Any]) -> Options:
    for name in keywords:
        if name not in spec.options.model_fields:
            hint = unknown("key", name, spec.options.model_fields)
            raise UnknownArgumentError(f"__init__() got an unexpected keyword argument {name!r}: {hint}")
    return spec.parse_options(keywords)


class OnIllegal:
    """What an environment does with an illegal action."""

    def __init__(self, on_illegal: str) -> None:
        self.forfeits = choice(on_illegal, "on_illegal", ("raise", "forfeit")) == "forfeit"
        self._has_warned = False

    def raise_or_warn(self, error: IllegalActionError) -> None:
        if not self.forfeits:
            raise error
        advice = 'The game is forfeited. Use the action mask, or pass on_illegal="raise". This is said once.'
        if not self._has_warned:
            warnings.warn(f"{error}. {advice}", stacklevel=3)
        self._has_warned = True


class Seating:
    """Where a Gymnasium environment's learner sits, and the `others` clockwise from it. Solo play has none."""

    def __init__(
        self, spec: GameSpec, num_players: int, opponents: Others, teammates: Others, seat: int | None
    ) -> None:
        others, misnamed = (teammates, opponents) if spec.cooperative else (opponents, teammates)
        if misnamed is not None:
            raise InputError(f"the other seats of {spec.name} are given as {spec.others}=")
        if others is None and not spec.cooperative:
            others = default_opponent(spec, version=0)  # An id's seeded games never change.
        self.num_players = num_players
        self.seat = None if seat is None else integer(seat, "seat", 0, num_players - 1)
        self.others = load_others(others, spec, num_players)
        self.is_solo = not self.others
        if self.is_solo and seat is not None:
            raise InputError("a fixed seat needs teammates=. Without them the caller plays every seat")
        self.clockwise = [None, *(self.others or [None] * (num_players - 1))]

    def draw(self, rng: np.random.Generator) -> tuple[int, np.random.Generator]:
        """For one game: the learner's seat, and the others' generator."""
        seat = int(rng.integers(self.num_players)) if self.seat is None else self.seat
        return seat, np.random.default_rng(rng.integers(2**63))  # Not `rng` itself, whose seed is the deal's.


def never_asked() -> InputError:
    return InputError(
        f"{MOST_DEALS} games in a row ended before the learner's first decision: raise max_steps"
    )


def position_ended() -> InputError:
    return InputError("the position's game ended before the learner's first decision: give it another seat")


def agent_has_failed() -> InputError:
    return InputError("an agent failed in its turn, so the game can't go on: call reset()")
