"""The evaluations that a run makes of its agent."""

from collections.abc import Mapping
from typing import Any

from sellsword.agents.names import AgentLike, load_agent
from sellsword.agents.protocol import Agent
from sellsword_training.evaluation.evaluate import default_baseline, evaluate
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.recipe import Recipe


def load_baselines(recipe: Recipe) -> dict[str, Agent | None]:
    """Who else sits at the table in evaluations, by the words for it in the log."""
    spec = recipe.spec
    if spec.cooperative:
        teammates = {f"beside {name}": load_agent(name, spec) for name in recipe.baselines or ()}
        return {"as the whole team": None, **teammates}
    names = [default_baseline(spec), "random"] if recipe.baselines is None else recipe.baselines
    return {f"against {name}": load_agent(name, spec) for name in names}


def evaluate_beside(
    recipe: Recipe,
    agent: AgentLike,
    baselines: Mapping[str, Agent | None],
    games: int,
    seed: int,
    threads: int,
) -> dict[str, Evaluation]:
    role = "teammates" if recipe.spec.cooperative else "against"
    common: dict[str, Any] = {"games": games, "seed": seed, "threads": threads, **recipe.options}
    return {
        name: evaluate(recipe.spec, agent, **{**common, role: others})
        for name, others in baselines.items()
        if games
    }
