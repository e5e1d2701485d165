"""Results as tables of text, for the terminal and for the HTML page alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch

from sellsword.engine.records import Player
from sellsword_training.evaluation.results import (
    Comparison,
    Difference,
    Evaluation,
    Exploitation,
    GameResult,
    Interval,
    Rate,
    Result,
    SuiteScore,
    Tournament,
    Usage,
)


@dataclass(frozen=True)
class TextTable:
    title: str
    rows: Sequence[Sequence[str]]
    columns: Sequence[str] = ()
    heat: Sequence[Sequence[float | None]] = ()  # For a matrix: each cell's rate, after the row's name.


@singledispatch
def tables_of(result: Result) -> list[TextTable]:
    raise TypeError(f"no wording for {type(result).__name__}")


@tables_of.register
def _(result: Evaluation) -> list[TextTable]:
    rows = [
        ("win rate", f"{percent(result.win_rate, result.win_rate_ci)}, 95% over {_unit(result)}s"),
        *([("par", f"{result.par:.1%}")] if result.par else []),
        *(
            (f"in seat {seat}", percent(rate.win_rate, rate.win_rate_ci))
            for seat, rate in enumerate(result.by_seat)
        ),
        ("games", f"{_games(result)}, {result.truncated:,} truncated"),
        *_usage_rows({"model": result.usage, "others' models": result.others_usage}),
        *((f"mean {name.replace('_', ' ')}", f"{mean:.2f}") for name, mean in result.means.items()),
        *(
            (name, _listing(f"{word} {n:,}" for word, n in counts.items()))
            for name, counts in result.counts.items()
        ),
        *_provenance(result, [result.agent, *result.others]),
    ]
    return [TextTable(f"{result.agent.name} {line_up(result)}", rows), *_by_position({"win rate": result})]


@tables_of.register
def _(result: Comparison) -> list[TextTable]:
    a, b = result.a, result.b
    rows = [
        ("A", f"{percent(a.win_rate, a.win_rate_ci)} {a.agent.name}"),
        ("B", f"{percent(b.win_rate, b.win_rate_ci)} {b.agent.name}"),
        ("A minus B", f"{points(result.difference, result.difference_ci)}, 95% over paired {_unit(a)}s"),
        ("verdict", _verdict(result)),
        *([("par", f"{a.par:.1%}")] if a.par else []),
        ("games", f"{_games(a)} for each agent, {a.truncated + b.truncated:,} truncated in all"),
        *_usage_rows({"A's model": a.usage, "B's model": b.usage}),
        *_provenance(result, [a.agent, b.agent, *a.others]),
    ]
    title = f"{a.agent.name} compared with {b.agent.name}, each {line_up(a)}"
    return [TextTable(title, rows), *_by_position({"A": a, "B": b})]


@tables_of.register
def _(result: Tournament) -> list[TextTable]:
    names = [f"{number}. {agent.name}" for number, agent in enumerate(result.agents, start=1)]
    matrix = TextTable(
        f"Win rate of the row's agent {'against' if result.par else 'beside'} the column's in all other seats",
        [[name, *map(_cell, rates)] for name, rates in zip(names, result.matrix, strict=True)],
        ["", *(str(number) for number in range(1, len(names) + 1))],
        [[rate.win_rate if rate else None for rate in rates] for rates in result.matrix],
    )
    ranked = sorted(zip(result.ratings, names, strict=False), key=lambda pair: -pair[0].rating)
    ratings = TextTable(
        "Ratings on the Elo scale, with random at 0",
        [(name, f"{one.rating:.0f}", "{:.0f} to {:.0f}".format(*one.rating_ci)) for one, name in ranked],
        ("agent", "rating", "95% interval"),
    )
    differences = TextTable(
        "The row's rating minus the column's, with a star where the 95% interval leaves out 0",
        [
            [name, *("" if column == row else _lead(lead) for column, lead in enumerate(leads))]
            for row, (name, leads) in enumerate(zip(names, result.differences, strict=False))
        ],
        matrix.columns,
    )
    facts = [
        *([("par", f"{result.par:.1%}")] if result.par else []),
        ("games", f"{result.games:,} for each cell, {result.truncated:,} truncated in all"),
        *_usage_rows(dict(zip(names, result.usage, strict=False))),
        *_provenance(result, result.agents),
    ]
    return [
        matrix,
        *(table for table in (ratings, differences) if table.rows),
        TextTable("Tournament", facts),
    ]


@tables_of.register
def _(result: Exploitation) -> list[TextTable]:
    meaning = (
        "a lower bound on exploitability"
        if result.gain >= 0
        else "no bound, as the response failed to reach par"
    )
    rows = [
        ("gain over par", points(result.gain, result.gain_ci)),
        ("par", f"{result.par:.1%}"),
        ("budget", f"{result.steps:,} steps in {result.seconds:.0f} s"),
        ("start", f"the weights of {result.start.name}" if result.start else "from nothing"),
        ("meaning", f"{meaning}: a larger budget{'' if result.start else ' or --warm'} may find more"),
    ]
    return [TextTable(f"Exploiting {result.target.name}", rows), *tables_of(result.best_response)]


@tables_of.register
def _(result: SuiteScore) -> list[TextTable]:
    rows = [
        (
            name,
            task.agent.name,
            percent(task.win_rate, task.win_rate_ci),
            f"{task.par:.1%}" if task.par else "",
        )
        for name, task in result.tasks.items()
    ]
    rows += [(name, "", "skipped: no agent for this game", "") for name in result.skipped]
    mean, bounds = result.mean_win_rate, result.mean_win_rate_ci
    label = f"mean of {len(result.tasks)} tasks only" if result.skipped else "overall score"
    rows.append((label, "", percent(mean, bounds) if bounds else f"{mean:.1%}", ""))
    scores = TextTable(f"{result.suite}, {result.play} play", rows, ("task", "agent", "win rate", "par"))
    usage = _usage_rows({name: task.usage for name, task in result.tasks.items()})
    return [scores, *([TextTable("The model's calls", usage)] if usage else [])]


def percent(rate: float, bounds: Interval) -> str:
    return f"{rate:.1%} ({bounds[0]:.1%} to {bounds[1]:.1%})"


def points(difference: float, bounds: Interval) -> str:
    return f"{100 * difference:+.1f} points ({100 * bounds[0]:+.1f} to {100 * bounds[1]:+.1f})"


def line_up(result: Evaluation) -> str:
    """Who else sat at the table, as in `against random`."""
    start = f" from the positions in {result.positions.source}" if result.positions else ""
    if not result.others:
        return f"as the whole team{start}"
    names = [other.name for other in result.others]
    relation = "at a table with" if result.positions else "against" if result.par else "beside"
    return f"{relation} {_listing(names[:1] if len(set(names)) == 1 else names)}{start}"


def setting(result: GameResult) -> str:
    options = _listing(f"{name}={value}" for name, value in result.options.items() if value is not None)
    return f"{result.game}-v{result.version} ({options})"


def _usage_rows(by_label: Mapping[str, Usage | None]) -> list[tuple[str, str]]:
    return [
        (label, _listing(f"{number:,} {name}" for name, number in usage))
        for label, usage in by_label.items()
        if usage
    ]


def _unit(result: Evaluation) -> str:
    return "position" if result.positions else "deal"


def _games(result: Evaluation) -> str:
    return f"{result.games:,} from {result.deals:,} {_unit(result)}{'s' * (result.deals > 1)}"


def _verdict(result: Comparison) -> str:
    if result.is_settled:
        return f"{'A' if result.difference > 0 else 'B'} is better"
    if result.games_to_settle is None:
        return "not settled: they won equally often"
    games = int(float(f"{result.games_to_settle:.2g}"))
    if result.a.positions:  # More games of the same positions would not narrow the interval.
        needed = f"{games * result.a.deals // result.a.games:,} positions"
    else:
        needed = f"{games:,} games for each agent"
    return f"not settled: a difference of this size needs about {needed}"


def _by_position(results: Mapping[str, Evaluation]) -> list[TextTable]:
    """A column for each result."""
    rates = [result.positions.rates for result in results.values() if result.positions]
    if not rates:
        return []
    rows = [
        (name, *(percent(own[name].win_rate, own[name].win_rate_ci) for own in rates)) for name in rates[0]
    ]
    return [TextTable("By position, with 95% intervals over its games", rows, ("position", *results))]


def _lead(lead: Difference) -> str:
    low, high = map(round, lead.difference_ci)
    return f"{round(lead.difference):+}{'*' * lead.is_settled}\n{low:+} to {high:+}"


def _cell(rate: Rate | None) -> str:
    return "" if rate is None else "{:.1%}\n{:.1%} to {:.1%}".format(rate.win_rate, *rate.win_rate_ci)


def _provenance(result: GameResult, agents: Sequence[Player]) -> list[tuple[str, str]]:
    hashes = {agent.name: agent.sha256 or agent.source_sha256 for agent in agents}
    is_greedy = {agent.name: agent.greedy for agent in agents if agent.sha256 or agent.greedy}
    mixed = [name for name in is_greedy if is_greedy[name]] if not all(is_greedy.values()) else []
    return [
        ("game", setting(result)),
        ("play", f"{result.play}, seed {result.seed}, Sellsword {result.sellsword}"),
        *([("greedy only", _listing(mixed))] if mixed else []),
        *(("sha256", f"{sha256[:16]} {name}") for name, sha256 in hashes.items() if sha256),
    ]


def _listing(words: Iterable[str]) -> str:
    return ", ".join(words)
