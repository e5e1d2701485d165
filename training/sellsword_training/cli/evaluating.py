"""The commands that measure agents."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from sellsword_training.evaluation.results import Evaluation

_PER_SEAT = "Give it once, or once for each other seat."

Against = Annotated[list[str] | None, Option(metavar="AGENT", help=f"[default: heuristic] {_PER_SEAT}")]
Teammates = Annotated[
    list[str] | None, Option("--with", metavar="AGENT", help=f"[default: the agent itself] {_PER_SEAT}")
]
Positions = Annotated[
    Path | None, Option(metavar="DIR", help="Play from each position in this folder, in place of deals.")
]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Also write a row for each game.")]
Records = Annotated[Path | None, Option(metavar="DIR", help="Also save each game, for `replay`.")]
Keep = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Keep the games so far in this file. After a stop, the same command goes on."
    ),
]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]


def evaluate(
    game: Game,
    agent: Agent,
    against: Against = None,
    teammates: Teammates = None,
    players: Players = None,
    games: Annotated[int, count_option("Rounded up to whole deals.")] = 2000,
    seed: Seed = 0,
    option: GameOptions = None,
    positions: Positions = None,
    greedy: Greedy = False,
    threads: Threads = None,
    ray: Ray = None,
    csv: Csv = None,
    records: Records = None,
    keep: Keep = None,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Measure an agent's win rate, in every seat of a fixed list of deals."""
    _check_csv(csv, records, keep)
    table = _one_or_list(against), _one_or_list(teammates), games, seed, greedy
    options = game_options(players, option, game)
    with saving_failures(), _advising_on_stop(keep):
        result = library.evaluate(
            game, agent, *table, threads, records, ray, positions, keep, not quiet, **options
        )
    show(result, as_json)
    _write_games(csv, result)


def compare(
    game: Game,
    a: Agent,
    b: Annotated[str, Argument(help="The agent to compare it with.")],
    against: Against = None,
    teammates: Teammates = None,
    players: Players = None,
    games: Annotated[int, count_option("For each agent. Rounded up to whole deals.")] = 2000,
    seed: Seed = 0,
    option: GameOptions = None,
    positions: Positions = None,
    greedy: Greedy = False,
    threads: Threads = None,
    ray: Ray = None,
    csv: Csv = None,
    records: Records = None,
    keep: Keep = None,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Find out which of two agents is better, in the same seats of the same deals."""
    _check_csv(csv, records, keep)
    table = _one_or_list(against), _one_or_list(teammates), games, seed, greedy
    options = game_options(players, option, game)
    with saving_failures(), _advising_on_stop(keep):
        result = library.compare(
            game, a, b, *table, threads, records, ray, positions, keep, not quiet, **options
        )
    show(result, as_json)
    _write_games(csv, result.a, result.b)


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
    keep: Keep = None,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Play every pair of agents: a payoff matrix and ratings, or a team's cross-play matrix."""
    options = game_options(players, option, game)
    with saving_failures(), _advising_on_stop(keep):
        result = library.tournament(
            game, agents, games, seed, greedy, snapshots, threads, ray, keep, not quiet, **options
        )
    show(result, as_json)


def suite(
    agents: Annotated[list[str], Argument(help="One agent, or a checkpoint for each game.")],
    name: Annotated[str, Option("--suite", help="A name from `sellsword list`.")] = "sellsword-v0",
    greedy: Greedy = False,
    threads: Threads = None,
    ray: Ray = None,
    keep: Keep = None,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Score an agent on a benchmark suite of fixed tasks."""
    with saving_failures(), _advising_on_stop(keep):
        result = library.score_suite(agents, name, greedy, threads, ray, keep, not quiet)
    show(result, as_json)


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
    from sellsword_training.evaluation.playing.match import EvaluationError

    try:
        yield
    except EvaluationError as error:
        record = error.record
        file = first_free(f"failed-{record['game']}-{record.get('seed', 'position')}", ".json")
        try:
            write_json(file, record)
            remedy = f'To reproduce it: sellsword.from_record("{file.name}")'
        except OSError as problem:  # The agent's failure is still the news.
            remedy = f"Its record could not be saved here: {problem.strerror}"
        raise InputError(f"{error}. {remedy}") from error


@contextmanager
def _advising_on_stop(keep: Path | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        kept = f"Run the same command to go on from {keep}." if keep else "With --keep FILE, it could go on."
        print(f"Stopped. {kept}", file=sys.stderr)
        raise


def _check_csv(csv: Path | None, records: Path | None, keep: Path | None) -> None:
    from sellsword import InputError
    from sellsword.support.files import as_path, check_replaceable

    if csv is None:
        return
    check_replaceable(csv, "a CSV of games", b"agent,deal,(seed|position),seat,win,")
    place = as_path(csv).resolve()
    if records and as_path(records).resolve().is_relative_to(place):
        raise InputError(f"{csv} can't be both the file of --csv and a folder of --records")
    if keep and ((kept := as_path(keep).resolve()).is_relative_to(place) or place.is_relative_to(kept)):
        raise InputError("--csv and --keep each need a file of their own")


def _write_games(csv: Path | None, *results: "Evaluation") -> None:
    from sellsword.support.files import write_csv

    if csv:
        write_csv(
            csv, lambda: ({"agent": result.agent.name, **row} for result in results for row in result.rows)
        )


def _one_or_list(agents: list[str] | None) -> str | list[str] | None:
    return agents[0] if agents and len(agents) == 1 else agents or None
