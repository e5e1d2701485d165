"""What an agent makes of a decision: for hints, and for replays."""

from typing import NamedTuple

import numpy as np

from sellsword.agents.names import built_in_agents
from sellsword.agents.protocol import Agent, fresh_copy, identity_of
from sellsword.engine.turn import Turn
from sellsword.kernel.spec import GameSpec
from sellsword_training.evaluation.evaluate import default_baseline


class Advice(NamedTuple):
    agent: str
    probabilities: dict[str, float]  # Of each legal action, by name.
    value: float | None  # Only an agent with a critic has one.


def default_agent(spec: GameSpec) -> str:
    return "ppo" if "ppo" in built_in_agents(spec) else default_baseline(spec)


def ask(agent: Agent, turn: Turn) -> Advice:
    """An agent that has only `act` is asked once, and its choice gets all the probability."""
    if hasattr(agent, "probabilities"):
        chances = agent.probabilities(turn)
    else:
        chances = {
            turn.action_name(
                turn.spec.action_number(fresh_copy(agent).act(turn, np.random.default_rng(0)))
            ): 1
        }
    legal = map(turn.action_name, turn.legal_actions())
    return Advice(
        identity_of(agent)["name"],
        {action: float(chances.get(action, 0)) for action in legal},
        float(agent.value(turn)) if hasattr(agent, "value") else None,
    )
