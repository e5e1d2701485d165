"""Results as tables of text, for the terminal and for the HTML page alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import singledispatch

from sellsword.engine.records import Player
from sellsword_training.evaluation.results import (
    Evaluation,
    Exploitation,
    GameResult,
    Interval,
    Rate,
    Result,
    SuiteScore,
    Tournament,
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
        ("win rate", f"{percent(result.win_rate, result.win_rate_ci)}, 95% over deals"),
        *([("par", f"{result.par:.1%}")] if result.par else []),
        *(
            (f"in seat {seat}", percent(rate.win_rate, rate.win_rate_ci))
            for seat, rate in enumerate(result.by_seat)
        ),
        ("games", f"{result.games:,} from {result.deals:,} deals, {result.truncated:,} truncated"),
        *((f"mean {name.replace('_', ' ')}", f"{mean:.2f}") for name, mean in result.means.items()),
        *(
            (name, _listing(f"{word} {n:,}" for word, n in counts.items()))
            for name, counts in result.counts.items()
        ),
        *_provenance(result, [result.agent, *result.others]),
    ]
    return [TextTable(f"{result.agent.name} {line_up(result)}", rows)]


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
    facts = [
        *([("par", f"{result.par:.1%}")] if result.par else []),
        ("games", f"{result.games:,} for each cell, {result.truncated:,} truncated in all"),
        *_provenance(result, result.agents),
    ]
    return [matrix, *([ratings] if ranked else []), TextTable("Tournament", facts)]


@tables_of.register
def _(result: Exploitation) -> list[TextTable]:
    low, high = (100 * bound for bound in result.gain_ci)
    rows = [
        ("gain over par", f"{100 * result.gain:+.1f} points ({low:+.1f} to {high:+.1f})"),
        ("par", f"{result.par:.1%}"),
        ("budget", f"{result.steps:,} steps in {result.seconds:.0f} s"),
        ("meaning", "a lower bound on exploitability: a larger budget may find more"),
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
    rows.append((f"mean of {len(result.tasks)} tasks", "", f"{result.mean_win_rate:.1%}", ""))
    return [TextTable(f"{result.suite}, {result.play} play", rows, ("task", "agent", "win rate", "par"))]


def percent(rate: float, bounds: Interval) -> str:
    return f"{rate:.1%} ({bounds[0]:.1%} to {bounds[1]:.1%})"


def line_up(result: Evaluation) -> str:
    """Who else sat at the table, as in `against random`."""
    if not result.others:
        return "as the whole team"
    names = [other.name for other in result.others]
    return f"{'against' if result.par else 'beside'} {_listing(names[:1] if len(set(names)) == 1 else names)}"


def setting(result: GameResult) -> str:
    options = _listing(f"{name}={value}" for name, value in result.options.items() if value is not None)
    return f"{result.game}-v{result.version} ({options})"


def _cell(rate: Rate | None) -> str:
    return "" if rate is None else "{:.1%}\n{:.1%} to {:.1%}".format(rate.win_rate, *rate.win_rate_ci)


def _provenance(result: GameResult, agents: Sequence[Player]) -> list[tuple[str, str]]:
    hashes = {agent.name: agent.sha256 for agent in agents if agent.sha256}
    is_greedy = {agent.name: agent.greedy for agent in agents if agent.sha256 or agent.greedy}
    mixed = [name for name in is_greedy if is_greedy[name]] if not all(is_greedy.values()) else []
    return [
        ("game", setting(result)),
        ("play", f"{result.play}, seed {result.seed}, Sellsword {result.sellsword}"),
        *([("greedy only", _listing(mixed))] if mixed else []),
        *(("sha256", f"{sha256[:16]} {name}") for name, sha256 in hashes.items()),
    ]


def _listing(words: Iterable[str]) -> str:
    return ", ".join(words)
