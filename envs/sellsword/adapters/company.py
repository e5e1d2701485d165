"""Who plays beside the learner in a Gymnasium environment, and where the learner sits."""

from sellsword.agents.names import Others, load_others
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, integer

# A game can end before the learner's first decision. It is then dealt again, but not for ever.
MOST_DEALS = 1000


class Company:
    """`agents` has one for each other seat, clockwise from the learner. It is empty in solo play."""

    def __init__(
        self, spec: GameSpec, num_players: int, opponents: Others, teammates: Others, seat: int | None
    ) -> None:
        others, misnamed = (teammates, opponents) if spec.cooperative else (opponents, teammates)
        if misnamed is not None:
            raise InputError(f"the other seats of {spec.name} are given as {spec.others}=")
        if others is None and not spec.cooperative:
            others = "heuristic-v0" if spec.heuristic else "random"
        self.seat = None if seat is None else integer(seat, "seat", 0, num_players - 1)
        self.agents = load_others(others, spec, num_players)
        if self.is_solo and seat is not None:
            raise InputError("a fixed seat needs teammates=. Without them the caller plays every seat")

    @property
    def is_solo(self) -> bool:
        return not self.agents


def never_asked() -> InputError:
    return InputError(
        f"{MOST_DEALS} games in a row ended before the learner's first decision: raise max_steps"
    )


def agent_has_failed() -> InputError:
    return InputError("an agent failed in its turn, so the game can't go on: call reset()")
