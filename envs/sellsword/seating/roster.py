"""Numbers and names for the agents that sit at a table, which last while others come and go."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sellsword.agents.adapted import original_of
from sellsword.agents.base import BaseAgent, name_of
from sellsword.agents.identity import Identity, told_apart
from sellsword.support.wording import as_utf8

LEARNER = "learner"


class Roster:
    """An agent's number is its place in `names`. Two agents share one only if they are the same."""

    def __init__(self, *reserved: str) -> None:
        self.names = [LEARNER, *reserved]
        self._numbers: dict[Identity, int] = {}
        self._present: list[tuple[BaseAgent, int]] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_numbers": {one: n for one, n in self._numbers.items() if not one.objects}}

    def numbers_of(self, agents: Sequence[BaseAgent]) -> list[int]:
        """`agents` are all that are present. The roster keeps no other alive."""
        self._present = [(agent, self._number_of(agent)) for agent in agents]
        return [number for _, number in self._present]

    def state(self) -> dict[str, Any]:
        lasting = {one.digest: number for one, number in self._numbers.items() if not one.objects}
        return {"names": list(self.names), "numbers": lasting}

    def load_state(self, state: Mapping[str, Any], present: Sequence[tuple[BaseAgent, int]]) -> None:
        self.names, self._present = list(state["names"]), list(present)
        self._numbers = {Identity("", digest): number for digest, number in state["numbers"].items()}
        for agent, number in present:
            self._remember(agent, agent.identity(), number)

    def _number_of(self, agent: BaseAgent) -> int:
        for known, number in self._present:
            if known == agent:
                return number
        if (identity := agent.identity()) not in self._numbers:
            self._remember(agent, identity, len(self.names))
            named = enumerate([*self.names, as_utf8(name_of(agent))])
            self.names.append(told_apart((name, number) for number, name in named)[-1])
        return self._numbers[identity]

    def _remember(self, agent: BaseAgent, identity: Identity, number: int) -> None:
        self._numbers[identity] = number
        if id(original := original_of(agent)) in identity.objects:
            with suppress(TypeError):  # Once it has gone, another object may get its id.
                weakref.finalize(original, self._numbers.pop, identity, None)
