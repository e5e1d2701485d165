"""The arguments that the environments share: the game's options, `on_illegal`, and who sits where."""

import warnings
from collections.abc import Mapping
from typing import Any

from sellsword.engine.state import IllegalActionError
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, choice, unknown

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
        remedy = 'The game is forfeited. Use the action mask, or pass on_illegal="raise". This is said once.'
        if not self._has_warned:
            warnings.warn(f"{error}. {remedy}", stacklevel=3)
        self._has_warned = True


def never_asked() -> InputError:
    return InputError(
        f"{MOST_DEALS} games in a row ended before the learner's first decision: raise max_steps"
    )


def position_ended() -> InputError:
    return InputError("the position's game ended before the learner's first decision: give it another seat")


def agent_has_failed() -> InputError:
    return InputError("an agent failed in its turn, so the game can't go on: call reset()")
