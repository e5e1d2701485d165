"""`score_suite`: an agent's win rates on a named list of fixed tasks."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from pydantic import Field

import sellsword
from sellsword.agents.names import AgentLike, load_agent
from sellsword.agents.neural import OtherGameError
from sellsword.agents.protocol import Agent
from sellsword.support.checks import InputError, Model, choice, quote
from sellsword.support.files import read_toml, shipped
from sellsword_training.evaluation.evaluate import make_match, summarise
from sellsword_training.evaluation.results import SuiteScore
from sellsword_training.evaluation.workers import play_matches


class Task(Model):
    game: str
    version: int
    options: dict[str, Any] = Field(default_factory=dict)
    against: str | None = None
    teammates: str | None = None
    games: int
    seed: int


class Suite(Model):
    format: int
    tasks: dict[str, Task]


def suite_names() -> list[str]:
    return sorted(file.stem for file in (shipped("configs") / "suites").glob("*.toml"))


def load_suite(name: str) -> Suite:
    file = shipped("configs") / "suites" / f"{choice(name, 'suite', suite_names())}.toml"
    return Suite.parse(read_toml(file, "suite"), f"suite {name}")


def score_suite(
    agents: AgentLike | Sequence[AgentLike],
    suite: str = "sellsword-v0",
    greedy: bool = False,
    threads: int | None = None,
    ray: str | None = None,
) -> SuiteScore:
    """A checkpoint plays one game, so give one for each. A task goes to the first agent that plays its game."""
    given: Sequence[Any] = agents if isinstance(agents, list | tuple) else [agents]
    tasks = load_suite(suite).tasks
    players = _by_game(given, sorted({task.game for task in tasks.values()}), greedy)
    matches = {
        name: make_match(
            task.game, agent, task.against, task.teammates, task.games, task.seed, False, task.options
        )
        for name, task in tasks.items()
        if (agent := players.get(task.game)) is not None
    }
    if not matches:
        raise InputError("give at least one agent")
    for name, match in matches.items():
        match.spec.check_version(tasks[name].version, f"task {name}")
    played = zip(matches.items(), play_matches(list(matches.values()), threads, ray), strict=True)
    scores = {name: summarise(match, rows, greedy) for (name, match), rows in played}
    return SuiteScore(
        sellsword=sellsword.__version__,
        play="greedy" if greedy else "sampled",
        suite=suite,
        tasks=scores,
        skipped=tuple(name for name in tasks if name not in scores),
        mean_win_rate=fmean(score.win_rate for score in scores.values()),
    )


def _by_game(agents: Sequence[AgentLike], games: Sequence[str], greedy: bool) -> dict[str, Agent]:
    players: dict[str, Agent] = {}
    for agent in agents:
        taken = len(players)
        for game in (game for game in games if game not in players):
            with suppress(OtherGameError):
                players[game] = load_agent(agent, game, greedy)
        if len(players) == taken:
            raise InputError(
                f"no task is left for {quote(agent)}: give one agent for each of {', '.join(games)}"
            )
    return players
