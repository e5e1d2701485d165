"""The commands that measure agents."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sellsword_training as library
from sellsword_training.cli.arguments import (
    AGENT_FORMS,
    Agent,
    Game,
    GameOptions,
    Greedy,
    Json,
    Players,
    Ray,
    Seed,
    Threads,
    count_option,
    game_options,
)
from sellsword_training.cli.output import show

_PER_SEAT = "Give it once, or once for each other seat."


def evaluate(
    game: Game,
    agent: Agent,
    against: Annotated[
        list[str] | None, Option(metavar="AGENT", help=f"[default: heuristic] {_PER_SEAT}")
    ] = None,
    teammates: Annotated[
        list[str] | None, Option("--with", metavar="AGENT", help=f"[default: AGENT itself] {_PER_SEAT}")
    ] = None,
    players: Players = None,
    games: Annotated[int, count_option("Rounded up to whole deals.")] = 2000,
    seed: Seed = 0,
    option: GameOptions = None,
    greedy: Greedy = False,
    threads: Threads = None,
    ray: Ray = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write a row for each game.")] = None,
    records: Annotated[Path | None, Option(metavar="DIR", help="Also save each game, for `replay`.")] = None,
    as_json: Json = False,
) -> None:
    """Measure an agent's win rate, in every seat of a fixed list of deals."""
    from sellsword import InputError
    from sellsword.support.files import as_path, check_replaceable, write_csv

    if csv:
        check_replaceable(csv, "a CSV of games", b"agent,deal,seed,seat,win,")
        if records and as_path(records).resolve().is_relative_to(as_path(csv).resolve()):
            raise InputError(f"{csv} can't be both the file of --csv and a folder of --records")
    options = game_options(players, option, game)
    with saving_failures():
        result = library.evaluate(
            game,
            agent,
            _one_or_list(against),
            _one_or_list(teammates),
            games,
            seed,
            greedy,
            threads,
            records,
            ray=ray,
            **options,
        )
    show(result, as_json)
    if csv:
        write_csv(csv, result.rows, agent=result.agent.name)


def tournament(
    game: Game,
    agents: Annotated[list[str], Argument(help=f"Each is {AGENT_FORMS}.")],
    players: Players = None,
    games: Annotated[int, count_option("For each pair.")] = 1000,
    seed: Seed = 0,
    option: GameOptions = None,
    greedy: Greedy = False,
    snapshots: Annotated[int, count_option("How many earlier snapshots each run folder enters.")] = 4,
    threads: Threads = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Play every pair of agents: a payoff matrix and ratings, or a team's cross-play matrix."""
    options = game_options(players, option, game)
    with saving_failures():
        show(
            library.tournament(game, agents, games, seed, greedy, snapshots, threads, ray, **options), as_json
        )


def suite(
    agents: Annotated[list[str], Argument(help="One agent, or a checkpoint for each game.")],
    name: Annotated[str, Option("--suite", help="The list of tasks.")] = "sellsword-v0",
    greedy: Greedy = False,
    threads: Threads = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Score an agent on a benchmark suite of fixed tasks."""
    with saving_failures():
        show(library.score_suite(agents, name, greedy, threads, ray), as_json)


def report(
    sources: Annotated[list[Path], Argument(help="Run folders, and files written by --json.")],
    out: Annotated[Path, Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
    scores: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write win rates by run and task: a .csv, or for rliable a .npz."),
    ] = None,
) -> None:
    """Write one self-contained HTML page of learning curves, matrices and ratings."""
    print(f"Wrote {library.report(sources, out, scores)}" + (f" and {scores}" if scores else ""))


@contextmanager
def saving_failures() -> Iterator[None]:
    """If an agent fails, write the record that reproduces it."""
    from sellsword import InputError
    from sellsword.support.files import first_free, write_json
    from sellsword_training.evaluation.match import EvaluationError

    try:
        yield
    except EvaluationError as error:
        record = error.record
        file = first_free(f"failed-{record['game']}-{record['seed']}", ".json")
        try:
            write_json(file, record)
            advice = f'To reproduce it: sellsword.from_record("{file.name}")'
        except OSError as problem:  # The agent's failure is still the news.
            advice = f"Its record could not be saved here: {problem.strerror}"
        raise InputError(f"{error}. {advice}") from error


def _one_or_list(agents: list[str] | None) -> str | list[str] | None:
    return agents[0] if agents and len(agents) == 1 else agents or None
