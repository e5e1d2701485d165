"""Help with a decision, for hints and replays: what an agent makes of it, and what the glossary says."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np

from sellsword.agents.base import Agent, fresh_copy, identity_of
from sellsword.agents.names import built_in_agents, default_opponent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.search.lookahead import LookaheadAgent
from sellsword.engine.state import Turn
from sellsword.kernel.spec import GameSpec
from sellsword_training.reviewing.move_costs import move_costs

_BUDGET = 1000  # Network evaluations for a hint's chance of winning.


class Hint(NamedTuple):
    agent: str
    probabilities: dict[str, float]  # Of each legal action, by name.
    value: float | None  # Only an agent with a critic has one.


def default_agent(spec: GameSpec) -> str:
    return "ppo" if "ppo" in built_in_agents(spec) else default_opponent(spec)


def topics_in(words: str, glossary: Mapping[str, str]) -> list[str]:
    """Those that a move's or a card's name touches on."""
    topics = [words] if words in glossary else [word.strip("[]") for word in words.replace("+", " ").split()]
    return [topic for topic in dict.fromkeys(topics) if topic in glossary]


def ask(agent: Agent, turn: Turn) -> Hint:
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
    return Hint(
        identity_of(agent)["name"],
        {action: float(probabilities.get(action, 0)) for action in legal},
        float(cast(Any, agent).value(turn)) if _answers(agent, "value") else None,
    )


def critic_of(agent: Agent | None) -> NetworkAgent | None:
    """The agent's network, if it has one that gives values."""
    network = agent.network if isinstance(agent, LookaheadAgent) else agent
    return network if isinstance(network, NetworkAgent) and _answers(network, "value") else None


def win_chance(agent: Agent, turn: Turn, advice: Hint) -> float | None:
    """With the move that it likes best. A network's own value may include shaping, so it is judged as in a review."""
    if network := critic_of(agent):
        best = turn.spec.action_number(max(advice.probabilities, key=advice.probabilities.__getitem__))
        return float(
            move_costs(network, [turn], np.array([best]), np.zeros(1, np.uint64), _BUDGET).win_chances[0]
        )
    if advice.value is None:
        return None
    loss = 0 if turn.spec.cooperative else -1 / (turn.options.num_players - 1)
    return min(max((advice.value - loss) / (1 - loss), 0), 1)


def _answers(agent: Agent, question: str) -> bool:
    """Whether it has the method `question(turn)`. A user's agent may use that name for anything else."""
    if isinstance(getattr(type(agent), question, None), property):  # Even reading it would run their code.
        return False
    method = getattr(agent, question, None)
    parameters = inspect.signature(method).parameters.values() if inspect.ismethod(method) else ()
    return [one.name for one in parameters if one.default is one.empty] == ["turn"]
