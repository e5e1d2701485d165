"""Results as tables of text, for the terminal and for the HTML page alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch

from sellsword.engine.records import Player
from sellsword.support.checks import Model
from sellsword.support.wording import counted
from sellsword_training.evaluation.results import (
    Comparison,
    Difference,
    Evaluation,
    Exploitation,
    GameResult,
    Interval,
    Rate,
    SuiteScore,
    Tournament,
    Usage,
)
from sellsword_training.reviewing.results import FolderReview, Review, ReviewedMove

_KINDS_SHOWN = 10
_NO_MISTAKE = "no move cost more than the noise"


@dataclass(frozen=True)
class TextTable:
    title: str
    rows: Sequence[Sequence[str]]
    columns: Sequence[str] = ()
    heat: Sequence[Sequence[float | None]] = ()  # For a matrix: each cell's rate, after the row's name.


@singledispatch
def tables_of(result: Model) -> list[TextTable]:
    raise TypeError(f"no wording for {type(result).__name__}")


@tables_of.register
def _(result: Evaluation) -> list[TextTable]:
    rows = [
        ("win rate", f"{percent(result)}, 95% over {_unit(result)}s"),
        *([("par", f"{result.par:.1%}")] if result.par else []),
        *((f"in seat {seat}", percent(rate)) for seat, rate in enumerate(result.by_seat)),
        ("games", f"{_games(result)}, {result.truncated:,} truncated"),
        *_usage_rows({"model": result.usage, "others' models": result.others_usage}),
        *((f"mean {name.replace('_', ' ')}", _mean(result, name)) for name in result.means),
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
        ("A", f"{percent(a)} {a.agent.name}"),
        ("B", f"{percent(b)} {b.agent.name}"),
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
    columns = [agent.name for agent in result.against]
    matrix = TextTable(
        f"Win rate of the row's agent {'against' if result.par else 'beside'} the column's in all other seats, "
        "with its 95% interval",
        [[name, *map(_cell, rates)] for name, rates in zip(names, result.matrix, strict=True)],
        ["", *(columns or map(str, range(1, len(names) + 1)))],
        [[rate.win_rate if rate else None for rate in rates] for rates in result.matrix],
    )
    rated = list(zip(result.ratings, names, result.agents, strict=False))
    anchor = next((agent.name for one, _, agent in rated if one.rating_ci == (0, 0)), "the first")
    ratings = TextTable(
        f"Ratings on the Elo scale, with {anchor} at 0",
        [
            (name, f"{one.rating:.0f}", "{:.0f} to {:.0f}".format(*one.rating_ci))
            for one, name, _ in sorted(rated, key=lambda row: -row[0].rating)
        ],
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
    nash = TextTable(
        "The Nash mixture, which no agent in it beats",
        [
            (name, f"{weight:.0%}", "{:.0%} to {:.0%}".format(*(result.nash_ci or {})[name]))
            for name, weight in (result.nash or {}).items()
        ],
        ("agent", "weight", "95% interval"),
    )
    facts = [("par", f"{result.par:.1%}")] if result.par else []
    if result.cyclic_share is not None and result.cyclic_share_ci:
        share = "{:.2f} ({:.2f} to {:.2f})".format(result.cyclic_share, *result.cyclic_share_ci)
        facts.append(("cyclic share", f"{share}, 95% over deals"))
    if result.cross_play_gap is not None and result.cross_play_gap_ci:
        gap = points(result.cross_play_gap, result.cross_play_gap_ci)
        facts.append(("cross-play gap", f"{gap}, self-play minus cross-play, 95% over deals"))
    facts += [
        ("games", f"{result.games:,} for each cell, {result.truncated:,} truncated in all"),
        *_usage_rows(dict(zip([*names, *columns], result.usage, strict=False))),
        *_provenance(result, [*result.agents, *result.against]),
    ]
    return [
        matrix,
        *(table for table in (ratings, differences, nash) if table.rows),
        TextTable("Tournament", facts),
    ]


@tables_of.register
def _(result: Exploitation) -> list[TextTable]:
    meaning = (
        "no bound, as the response failed to reach par"
        if result.gain < 0
        else "a lower bound on exploitability"
    )
    rows = [
        ("gain over par", f"{points(result.gain, result.gain_ci)}, 95% over deals"),
        ("par", f"{result.par:.1%}{'' if result.best_response.par else ', its win rate as the whole team'}"),
        ("budget", f"{result.steps:,} steps in {result.seconds:.0f} s"),
        ("start", f"the weights of {result.start.name}" if result.start else "from nothing"),
        ("meaning", f"{meaning}: a larger budget{'' if result.start else ' or --warm'} may find more"),
    ]
    return [TextTable(f"Exploiting {result.target.name}", rows), *tables_of(result.best_response)]


@tables_of.register
def _(result: SuiteScore) -> list[TextTable]:
    rows = [
        (name, task.agent.name, percent(task), f"{task.par:.1%}" if task.par else "")
        for name, task in result.tasks.items()
    ]
    rows += [(name, "", "skipped: no agent for this game", "") for name in result.skipped]
    mean, bounds = result.mean_win_rate, result.mean_win_rate_ci
    label = f"mean of {len(result.tasks)} tasks only" if result.skipped else "overall score"
    rows.append(
        (label, "", percent(Rate(win_rate=mean, win_rate_ci=bounds)) if bounds else f"{mean:.1%}", "")
    )
    scores = TextTable(
        f"{result.suite}, {result.play} play", rows, ("task", "agent", "win rate (95% interval)", "par")
    )
    usage = _usage_rows({name: task.usage for name, task in result.tasks.items()})
    return [scores, *([TextTable("The model's calls", usage)] if usage else [])]


@tables_of.register
def _(result: Review) -> list[TextTable]:
    columns = ("move", "seat", "played", "chance to win", "better", "cost")
    return [
        _table_or("none to judge", "Moves", [*map(_move_row, result.moves)], columns),
        _table_or(_NO_MISTAKE, "Turning points", [*map(_move_row, result.turning_points)], columns),
        _review_notes(result, "with a 95% interval", result.players),
    ]


@tables_of.register
def _(result: FolderReview) -> list[TextTable]:
    tables, columns = [], ("played", "better", "times", "cost a game", "the worst")
    for name, player in result.players.items():
        rows = [
            (
                kind.played,
                f"another {kind.best}" if kind.best == kind.played else kind.best,
                f"{kind.count:,}",
                f"{100 * kind.cost_per_game:.1f}",
                f"{kind.worst_record}, move {kind.worst.number}",
            )
            for kind in player.kinds[:_KINDS_SHOWN]
        ]
        extent = f"{counted(player.moves, 'move')} of {counted(player.games, 'game')}"
        tables.append(
            _table_or(_NO_MISTAKE, f"Costliest kinds of move of {name}, in {extent}", rows, columns)
        )
    players = [one for game in result.games.values() for one in game.players]
    return [*tables, _review_notes(result, "of the moves that cost more than the noise", players)]


def percent(rate: Rate | Evaluation) -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(rate.win_rate, *rate.win_rate_ci)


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
    return f"{result.game}-v{result.version} {in_brackets(result.options)}"


def in_brackets(options: Mapping[str, object]) -> str:
    return f"({_listing(f'{name}={value}' for name, value in options.items() if value is not None)})"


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


def _mean(result: Evaluation, name: str) -> str:
    """Results before format 3 don't say how many games have the number."""
    games, mean = result.games_in_means.get(name), f"{result.means[name]:.2f}"
    if games is None:
        return f"{mean}, over the games that have one"
    return (
        mean
        if games == result.games
        else f"{mean}, only over the games that have one: {games:,} of {result.games:,}"
    )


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
    """The win rate from each position, with a column for each result."""
    rates = [result.positions.rates for result in results.values() if result.positions]
    if not rates:
        return []
    rows = [(name, *(percent(own[name]) for own in rates)) for name in rates[0]]
    return [TextTable("By position, with 95% intervals over its games", rows, ("position", *results))]


def _lead(lead: Difference) -> str:
    low, high = map(round, lead.difference_ci)
    return f"{round(lead.difference):+}{'*' * lead.is_settled}\n{low:+} to {high:+}"


def _cell(rate: Rate | None) -> str:
    return "" if rate is None else "{:.1%}\n{:.1%} to {:.1%}".format(rate.win_rate, *rate.win_rate_ci)


def _provenance(result: GameResult, agents: Sequence[Player]) -> list[tuple[str, str]]:
    is_greedy = {agent.name: agent.greedy for agent in agents if agent.sha256 or agent.greedy}
    mixed = [name for name in is_greedy if is_greedy[name]] if not all(is_greedy.values()) else []
    return [
        ("game", setting(result)),
        ("play", f"{result.play}, seed {result.seed}, Sellsword {result.sellsword}"),
        *([("greedy only", _listing(mixed))] if mixed else []),
        *_hash_rows(agents),
    ]


def _hash_rows(agents: Sequence[Player]) -> list[tuple[str, str]]:
    hashes = {agent.name: agent.sha256 or agent.source_sha256 for agent in agents}
    return [("sha256", f"{sha256[:16]} {name}") for name, sha256 in hashes.items() if sha256]


def _move_row(move: ReviewedMove) -> list[str]:
    row = [str(move.number), str(move.seat), move.played, f"{move.win_chance:.0%}"]
    cost = "{:.1f} ({:.1f} to {:.1f})".format(*(100 * figure for figure in (move.cost, *move.cost_ci)))
    cost += ", within the noise" * move.within_noise
    return row + (["", ""] if move.best == move.played else [move.best, cost])


def _review_notes(result: Review | FolderReview, of_costs: str, players: Sequence[Player]) -> TextTable:
    notes = [
        ("cost", f"points of the mover's chance of winning, from what it could see, {of_costs}"),
        ("judge", f"{result.agent.name}, seed {result.seed}, Sellsword {result.sellsword}"),
        *_hash_rows(players),
    ]
    return TextTable(f"Review of {result.game}-v{result.version}", notes)


def _table_or(empty: str, title: str, rows: Sequence[Sequence[str]], columns: Sequence[str]) -> TextTable:
    return TextTable(title, rows, columns) if rows else TextTable(title, [[empty]])


def _listing(words: Iterable[str]) -> str:
    return ", ".join(words)
