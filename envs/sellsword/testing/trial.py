"""The games that the checks are run on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sellsword.agents.scripted import HeuristicAgent
from sellsword.engine.starts import new_game
from sellsword.engine.state import State
from sellsword.kernel.spec import GameSpec
from sellsword.testing.blame import Line

# Random play alone rarely gets far into a game.
NOISE = 0.25


class ContractError(AssertionError):
    """A game breaks a promise that users rely on."""


def expect(holds: object, fault: str, state: State | None = None) -> None:
    if not holds:
        raise ContractError(
            fault if state is None else f"{fault}, after {[move.action for move in state.history]}"
        )


@dataclass
class Trial:
    spec: GameSpec
    options: dict[str, Any]
    seeds: range
    rng: np.random.Generator
    written: dict[str, Line] = field(default_factory=dict)  # By field of the table, the last line to set it.

    @cached_property
    def games(self) -> dict[int, list[State]]:
        """Each moment of a whole game, by seed. Checks must not change them."""
        return {seed: list(self._play(new_game(self.spec, seed, **self.options))) for seed in self.seeds}

    def moments(self, per_game: int | None = None) -> Iterator[tuple[State, list[State]]]:
        """Each moment with those after it, or so many from each game, its last among them."""
        for moments in self.games.values():
            last = len(moments) - 1
            places = (
                range(last + 1) if per_game is None else {*self.rng.integers(last + 1, size=per_game), last}
            )
            yield from ((moments[place], moments[place + 1 :]) for place in sorted(places))

    def actions(self, seed: int) -> list[int]:
        return [self.spec.action_number(move.action) for move in self.games[seed][-1].history]

    def _play(self, state: State) -> Iterator[State]:
        yield state.clone()
        while not state.is_over:
            expect(state.legal_actions(), "the seat to act has no legal action", state)
            if self.spec.heuristic and self.rng.random() > NOISE:
                action = HeuristicAgent().act(state.turn(), self.rng)
                expect(
                    action in state.legal_actions(), f"the heuristic chose the illegal action {action}", state
                )
            else:
                action = int(self.rng.choice(state.legal_actions()))
            state.apply(action)
            yield state.clone()


def appearance(state: State) -> object:
    """All that the seats together can tell of a table. Equal games have equal appearances."""
    observations = [state.observation(seat).tobytes() for seat in range(state.num_players)]
    return observations, state.current_seat, state.legal_actions(), state.result
