"""`score_suite`: an agent's win rates on a named list of fixed tasks."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import Annotated, Any

from pydantic import Field

import sellsword
from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import AgentLike, load_agent
from sellsword.agents.networks.agent import OtherGameError
from sellsword.engine.registry import registered_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, Model, as_list, between, choice, quote
from sellsword.support.files import PathLike, read_toml, shipped
from sellsword_training.evaluation.evaluate import check_greedy, make_match, summarise, way_of_play
from sellsword_training.evaluation.playing.dispatch import play_matches
from sellsword_training.evaluation.results import SuiteScore
from sellsword_training.evaluation.statistics import interval_of_mean

FORMAT = 1


class Task(Model):
    game: str
    version: int
    options: dict[str, Any] = Field(default_factory=dict)
    against: str | None = None
    teammates: str | None = None
    games: int
    seed: int


class Suite(Model):
    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)]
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
    keep: PathLike | None = None,
    progress: bool = False,
) -> SuiteScore:
    """Play the tasks of a suite. Each goes to the first of `agents` that plays its game.

    A checkpoint plays one game, so give one for each. `keep` and `progress` are as in `evaluate`.
    """
    tasks = load_suite(suite).tasks
    specs = {name: registered_game(task.game, task.version, f"task {name}") for name, task in tasks.items()}
    players = _by_game(as_list(agents), list(dict.fromkeys(specs.values())), greedy)
    matches = {
        name: make_match(
            specs[name], agent, task.against, task.teammates, task.games, task.seed, False, task.options
        )
        for name, task in tasks.items()
        if (agent := players.get(specs[name])) is not None
    }
    if not matches:
        raise InputError("give at least one agent")
    check_greedy(list(players.values()), greedy)
    played = play_matches(list(matches.values()), threads, ray, keep, progress)
    scores = {
        name: summarise(matches[name], rows, greedy) for name, rows in zip(matches, played, strict=True)
    }
    rates = [score.win_rate for score in scores.values()]
    return SuiteScore(
        sellsword=sellsword.__version__,
        play=way_of_play(list(players.values()), greedy),
        suite=suite,
        tasks=scores,
        skipped=tuple(name for name in tasks if name not in scores),
        mean_win_rate=fmean(rates),
        mean_win_rate_ci=interval_of_mean(rates, [score.win_rate_ci for score in scores.values()]),
    )


def _by_game(
    agents: Sequence[AgentLike], games: Sequence[GameSpec], greedy: bool
) -> dict[GameSpec, BaseAgent]:
    players: dict[GameSpec, BaseAgent] = {}
    for agent in agents:
        taken = len(players)
        for game in (game for game in games if game not in players):
            with suppress(OtherGameError):
                players[game] = load_agent(agent, game, greedy)
        if len(players) == taken:
            ids = ", ".join(game.id for game in games)
            raise InputError(f"no task is left for {quote(agent)}: give one agent for each of {ids}")
    return players
