"""What an agent makes of a decision: for hints, and for replays."""

import inspect
from typing import Any, NamedTuple, cast

import numpy as np

from sellsword.agents.names import built_in_agents, default_opponent
from sellsword.agents.protocol import Agent, fresh_copy, identity_of
from sellsword.engine.turn import Turn
from sellsword.kernel.spec import GameSpec


class Advice(NamedTuple):
    agent: str
    probabilities: dict[str, float]  # Of each legal action, by name.
    value: float | None  # Only an agent with a critic has one.


def default_agent(spec: GameSpec) -> str:
    return "ppo" if "ppo" in built_in_agents(spec) else default_opponent(spec)


def ask(agent: Agent, turn: Turn) -> Advice:
    """An agent that has only `act` is asked once, and its choice gets all the probability."""
    if _answers(agent, "probabilities"):
        probabilities = cast(Any, agent).probabilities(turn)
    else:
        probabilities = {
            turn.action_name(
                turn.spec.action_number(fresh_copy(agent).act(turn, np.random.default_rng(0)))
            ): 1
        }
    legal = map(turn.action_name, turn.legal_actions())
    return Advice(
        identity_of(agent)["name"],
        {action: float(probabilities.get(action, 0)) for action in legal},
        float(cast(Any, agent).value(turn)) if _answers(agent, "value") else None,
    )


def _answers(agent: Agent, question: str) -> bool:
    """Whether it has the method `question(turn)`. A user's agent may use that name for anything else."""
    if isinstance(getattr(type(agent), question, None), property):  # Even reading it would run their code.
        return False
    method = getattr(agent, question, None)
    parameters = inspect.signature(method).parameters.values() if inspect.ismethod(method) else ()
    return [one.name for one in parameters if one.default is one.empty] == ["turn"]
