"""Learning curves, with a band over seeds."""

import io
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from sellsword.agents.identity import told_apart
from sellsword.support.hashing import digest_of
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.reports.tables import in_brackets
from sellsword_training.storage.log import WIN_RATE

# Okabe and Ito's palette, with dashes so that colour is not the only signal.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", "dashed", "dotted")

Curve = list[tuple[float, float]]


def charts_of(runs: Collection[RunIdentity]) -> list[dict[str, Any]]:
    """A chart for each task, with a line for each experiment's finished runs and one for its others."""
    seeds = Counter((run.experiment, run.is_finished, run.seed) for run in runs)
    titles: dict[Hashable, str] = {}
    charts: dict[Hashable, dict[Hashable, dict[str, Curve]]] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        # Of two runs with one seed, nothing says which belongs with the other seeds.
        has_twin = seeds[run.experiment, run.is_finished, run.seed] > 1
        line = run if has_twin else (run.experiment, run.is_finished)
        for title, task, point in _points(run):
            titles.setdefault(task, title)
            charts[task][line].setdefault(str(run), []).append(point)
    return [
        {
            "title": title,
            "svg": _draw([list(line.values()) for line in lines.values()]),
            "legend": [(*_style(number), list(line)) for number, line in enumerate(lines.values())],
        }
        for title, lines in zip(
            told_apart((titles[task], task) for task in charts), charts.values(), strict=True
        )
    ]


def _points(run: RunIdentity) -> Iterator[tuple[str, Hashable, tuple[float, float]]]:
    """Each win rate in the log, with its chart's title and its task: the rules, the options and the baseline."""
    for row in run.log:
        for column in (column for column in row if column.startswith(WIN_RATE)):
            relation, _, word = column.removeprefix(WIN_RATE).partition(" ")
            name = run.baselines.get(word)
            title = f"{run.game_id}: win rate {relation} {name or word} {in_brackets(run.options)}"
            task = run.game, digest_of(run.options), run.mark_of(name, row["steps"]) if name else word
            yield title.removesuffix(" ()"), task, (row["steps"], row[column])


def _style(number: int) -> tuple[str, str]:
    return COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]


def _draw(groups: Sequence[Sequence[Curve]]) -> str:
    """An SVG with each group's mean, and a band from its lowest to its highest seed. It holds no user's text."""
    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel="steps", ylabel="win rate", ylim=(-0.02, 1.02))
    for number, curves in enumerate(groups):
        # Only where every seed has been measured, so that the band never stands for fewer.
        first, last = max(curve[0][0] for curve in curves), min(curve[-1][0] for curve in curves)
        steps = sorted({step for curve in curves for step, _ in curve if first <= step <= last})
        rates = np.array([np.interp(steps, *np.array(curve).T) for curve in curves])
        colour, dashes = _style(number)
        axes.plot(steps, rates.mean(axis=0), color=colour, linestyle=dashes, marker=".")
        axes.fill_between(steps, rates.min(axis=0), rates.max(axis=0), color=colour, alpha=0.2, linewidth=0)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    text = io.StringIO()
    with rc_context({"svg.hashsalt": "sellsword"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()[text.getvalue().index("<svg") :]
