"""Help with a decision, for hints and replays: what an agent makes of it, and what the glossary says."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.versions import built_in_agents, default_opponent
from sellsword.engine.state import Turn
from sellsword.kernel.spec import GameSpec
from sellsword_training.reviewing.move_costs import move_costs

_BUDGET = 1000  # Network evaluations for a hint's chance of winning.


class Hint(NamedTuple):
    agent: str
    probabilities: dict[str, float]  # Of each legal action, by name.
    value: float | None  # Only an agent with a critic has one.


def default_agent(spec: GameSpec) -> BaseAgent:
    return load_agent("ppo" if "ppo" in built_in_agents(spec) else default_opponent(spec), spec)


def topics_in(words: str, glossary: Mapping[str, str]) -> list[str]:
    """The glossary's topics that a move's or a card's name touches on."""
    topics = [words] if words in glossary else [word.strip("[]") for word in words.replace("+", " ").split()]
    return [topic for topic in dict.fromkeys(topics) if topic in glossary]


def ask(agent: BaseAgent, turn: Turn) -> Hint:
    probabilities = agent.probabilities(turn)
    legal = map(turn.action_name, turn.legal_actions())
    return Hint(
        agent.name,
        {action: float(probabilities.get(action, 0)) for action in legal},
        agent.expected_return(turn),
    )


def win_chance(agent: BaseAgent, turn: Turn, hint: Hint) -> float | None:
    """The chance of winning with the hint's best move. A critic's value may include shaping, so a review judges it."""
    if network := agent.critic():
        best = turn.spec.action_number(max(hint.probabilities, key=hint.probabilities.__getitem__))
        return float(
            move_costs(network, [turn], np.array([best]), np.zeros(1, np.uint64), _BUDGET).win_chances[0]
        )
    if hint.value is None:
        return None
    loss = 0 if turn.spec.cooperative else -1 / (turn.options.num_players - 1)
    return min(max((hint.value - loss) / (1 - loss), 0), 1)
