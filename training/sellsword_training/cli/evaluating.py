"""The commands that measure agents."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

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
    labelled,
)
from sellsword_training.cli.output import show

Command = Callable[..., Any]

_PER_SEAT = "Give it once, or once for each other seat."


def _with_options_of(*helpers: Command) -> Callable[[Command], Command]:
    """Typer reads a command's signature, so the keywords of the helpers that it calls replace its `**options`."""

    def decorate(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        shared = [one for helper in helpers for one in signature(helper).parameters.values()]
        command.__signature__ = Signature([*own, *(one for one in shared if one.kind is one.KEYWORD_ONLY)])
        return command

    return decorate


def _measure(
    measure: Command,
    *,
    greedy: Greedy = False,
    threads: Threads = None,
    ray: Ray = None,
    keep: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Keep the games so far in this file. After a stop, the same command goes on."
        ),
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Show no progress.")] = False,
    as_json: Json = False,
) -> Any:
    """Call one of the library's evaluations, and print and return its result."""
    try:
        with saving_failures():
            result = measure(greedy=greedy, threads=threads, ray=ray, keep=keep, progress=not quiet)
    except KeyboardInterrupt:
        kept = f"Run the same command to go on from {keep}." if keep else "With --keep FILE, it could go on."
        print(f"Stopped. {kept}", file=sys.stderr)
        raise
    show(result, as_json)
    return result


def _measure_at_one_table(
    measure: Command,
    game: str,
    *agents: str,
    against: Annotated[
        list[str] | None, Option(metavar="AGENT", help=f"[default: heuristic] {_PER_SEAT}")
    ] = None,
    teammates: Annotated[
        list[str] | None, Option("--with", metavar="AGENT", help=f"[default: the agent itself] {_PER_SEAT}")
    ] = None,
    players: Players = None,
    games: Annotated[int, count_option("For each agent that is measured. Rounded up to whole deals.")] = 2000,
    seed: Seed = 0,
    option: GameOptions = None,
    positions: Annotated[
        Path | None, Option(metavar="DIR", help="Play from each position in this folder, in place of deals.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write a row for each game.")] = None,
    records: Annotated[Path | None, Option(metavar="DIR", help="Also save each game, for `replay`.")] = None,
    **options: Any,
) -> None:
    from sellsword.support.files import write_csv

    if csv:
        _check_csv(csv, records, options["keep"])
    table = game, *agents, _one_or_list(against), _one_or_list(teammates), games, seed
    keywords = {"records": records, "positions": positions, **game_options(players, option, game)}
    result = _measure(partial(measure, *table, **keywords), **options)
    if csv:
        results = [result] if len(agents) == 1 else [result.a, result.b]
        write_csv(csv, lambda: ({"agent": one.agent.name, **row} for one in results for row in one.rows))


@_with_options_of(_measure_at_one_table, _measure)
def evaluate(game: Game, agent: Agent, **options: Any) -> None:
    """Measure an agent's win rate, in every seat of a fixed list of deals."""
    _measure_at_one_table(library.evaluate, game, agent, **options)


@_with_options_of(_measure_at_one_table, _measure)
def compare(
    game: Game, a: Agent, b: Annotated[str, Argument(help="The agent to compare it with.")], **options: Any
) -> None:
    """Find out which of two agents is better, in the same seats of the same deals."""
    _measure_at_one_table(library.compare, game, a, b, **options)


@_with_options_of(_measure)
def tournament(
    game: Game,
    agents: Annotated[list[str], Argument(help=f"Each is a sweep's folder, {AGENT_FORMS}.")],
    players: Players = None,
    games: Annotated[int, count_option("For each pair.")] = 1000,
    seed: Seed = 0,
    option: GameOptions = None,
    snapshots: Annotated[
        int, count_option("How many earlier snapshots each run folder without a label enters.")
    ] = 4,
    against: Annotated[
        list[str] | None,
        Option(
            "--against", "--with", metavar="AGENT", help="Play only with these, as the columns; repeatable."
        ),
    ] = None,
    label: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="What to call each of the agents, in their order; repeatable."),
    ] = None,
    **options: Any,
) -> None:
    """Play every pair of agents: a payoff matrix and ratings, or a team's cross-play matrix."""
    keywords = {"snapshots": snapshots, "against": against or None, **game_options(players, option, game)}
    _measure(partial(library.tournament, game, labelled(agents, label), games, seed, **keywords), **options)


@_with_options_of(_measure)
def suite(
    agents: Annotated[list[str], Argument(help="One agent, or a checkpoint for each game.")],
    name: Annotated[str, Option("--suite", help="A name from `sellsword list`.")] = "sellsword-v0",
    **options: Any,
) -> None:
    """Score an agent on a benchmark suite of fixed tasks."""
    _measure(partial(library.score_suite, agents, name), **options)


def report(
    sources: Annotated[list[Path], Argument(help="Run folders, and files written by --json.")],
    out: Annotated[Path, Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
    scores: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write win rates by run and task: a .csv, or for rliable a .npz."),
    ] = None,
    label: Annotated[
        list[str] | None, Option(metavar="NAME", help="What to call each source, in their order; repeatable.")
    ] = None,
    by: Annotated[
        str, Option(metavar="AXIS", help="Draw the curves by steps, or by time spent training.")
    ] = "steps",
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Also save each chart in this folder.")
    ] = None,
    figure_format: Annotated[str | None, Option(metavar="FORMAT", help="pdf or svg. [default: pdf]")] = None,
) -> None:
    """Write one self-contained HTML page of learning curves, matrices and ratings."""
    page = library.report(labelled(sources, label), out, scores, by, figures, figure_format)
    print("Wrote " + " and ".join(str(path) for path in (page, scores, figures) if path))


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


def _check_csv(csv: Path, records: Path | None, keep: Path | None) -> None:
    from sellsword import InputError
    from sellsword.support.files import as_path, check_replaceable

    check_replaceable(csv, "a CSV of games", b"agent,deal,(seed|position),seat,win,")
    place = as_path(csv).resolve()
    if records and as_path(records).resolve().is_relative_to(place):
        raise InputError(f"{csv} can't be both the file of --csv and a folder of --records")
    if keep and ((kept := as_path(keep).resolve()).is_relative_to(place) or place.is_relative_to(kept)):
        raise InputError("--csv and --keep each need a file of their own")


def _one_or_list(agents: list[str] | None) -> str | list[str] | None:
    return agents[0] if agents and len(agents) == 1 else agents or None
