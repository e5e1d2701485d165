"""Learning curves, with a band for the interval over seeds."""

import io
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from sellsword.agents.identity import told_apart
from sellsword.support.arrays import Array
from sellsword.support.wording import as_utf8, shortened
from sellsword_training.evaluation.results.base import in_brackets
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.storage.log import WIN_RATE, with_times_apart
from sellsword_training.studies.experiments import Experiment
from sellsword_training.studies.seed_statistics import margin_over_seeds

# Okabe and Ito's palette, with dashes so that colour is not the only signal.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", "dashed", "dotted")

_AXES = {"steps": ("steps", "steps"), "time": ("training_seconds", "seconds of training")}
# Text stays text in the files, and the same figure has the same bytes.
_STYLE = {"svg.hashsalt": "sellsword", "svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False}

Curve = list[tuple[float, float]]


class Line(NamedTuple):
    experiment: Experiment  # With the runs that have this chart's task.
    curves: list[Curve]
    colour: str
    dashes: str


@dataclass
class Chart:
    title: str
    measure: str
    by: str
    options: Mapping[str, Any]
    marks: str = ""  # Those of its options in which other charts differ.
    lines: list[Line] = field(default_factory=list)

    def file_name(self, number: int, suffix: str) -> str:
        words = re.findall(r"[a-z0-9]+", f"{self.title.partition(' (')[0]} {self.marks}".lower())
        return f"{number}-{'-'.join(words)[:150]}-by-{self.by}.{suffix}"

    def svg(self) -> str:
        """For the page, which has the legend itself. It holds no user's text."""
        text = self._drawn("svg", dict.fromkeys(["Creator", "Date", "Format", "Type"]), False).decode()
        return text[text.index("<svg") :]

    def file(self, suffix: str) -> bytes:
        return self._drawn(
            suffix, {"Creator": "Sellsword", "Date" if suffix == "svg" else "CreationDate": None}, True
        )

    def _drawn(self, suffix: str, metadata: dict[str, str | None], stands_alone: bool) -> bytes:
        with rc_context(_STYLE):  # type: ignore[arg-type]
            figure = Figure(figsize=(5.5 if stands_alone else 7.5, 3.4), layout="constrained")
            measure = as_utf8(shortened(self.measure, 48)) if stands_alone else "win rate"
            axes = figure.add_subplot(xlabel=_AXES[self.by][1], ylabel=measure, ylim=(-0.02, 1.02))
            handles = []
            for line in self.lines:
                at, mean, margin = mean_curve(line.curves)
                marker = "." if self.by == "steps" or len(at) == 1 else ""
                handles += axes.plot(at, mean, color=line.colour, linestyle=line.dashes, marker=marker)
                band = (mean - margin).clip(0), (mean + margin).clip(max=1)
                axes.fill_between(at, *band, color=line.colour, alpha=0.2, linewidth=0)
            if stands_alone:
                axes.legend(
                    handles,
                    [as_utf8(shortened(line.experiment.name, 60)) for line in self.lines],
                    frameon=False,
                )
            axes.xaxis.set_major_formatter(EngFormatter() if self.by == "steps" else "{x:,g}")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.3)
            figure.savefig(content := io.BytesIO(), format=suffix, metadata=metadata)
        return content.getvalue()


def charts_of(experiments: Sequence[Experiment], by: str) -> list[Chart]:
    """A chart for each task, with a line for each experiment. An experiment has one style on all of them."""
    charts: dict[Hashable, Chart] = {}
    for number, experiment in enumerate(experiments):
        curves: dict[Hashable, dict[RunIdentity, Curve]] = defaultdict(lambda: defaultdict(list))
        for run in experiment.runs:
            for measure, task, point in _points(run, _AXES[by][0]):
                title = f"{run.game_id}: {measure} {in_brackets(run.options)}".removesuffix(" ()")
                charts.setdefault(task, Chart(title, measure, by, run.options))
                curves[task][run].append(point)
        style = COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]
        for task, own in curves.items():
            charts[task].lines.append(Line(experiment._replace(runs=[*own]), [*own.values()], *style))
    for chart, title in zip(
        charts.values(), told_apart((one.title, task) for task, one in charts.items()), strict=True
    ):
        others = [one.options for one in charts.values()]
        differing = (
            key for key, value in chart.options.items() if any(one.get(key) != value for one in others)
        )
        chart.title, chart.marks = title, " ".join(f"{key} {chart.options[key]}" for key in differing)
    return list(charts.values())


def mean_curve(curves: Sequence[Curve]) -> tuple[list[float], Array, Array]:
    """The mean and its margin, only where every seed has been measured, so that the band never stands for fewer."""
    first, last = max(curve[0][0] for curve in curves), min(curve[-1][0] for curve in curves)
    at = sorted({place for curve in curves for place, _ in curve if first <= place <= last})
    if not at:  # As with one evaluation each, at different times.
        at, curves = [fmean(curve[-1][0] for curve in curves)], [curve[-1:] for curve in curves]
    rates = np.array([np.interp(at, *np.array(curve).T) for curve in curves])
    return at, rates.mean(axis=0), margin_over_seeds(rates) if len(curves) > 1 else np.zeros(len(at))


def _points(run: RunIdentity, axis: str) -> Iterator[tuple[str, Hashable, tuple[float, float]]]:
    """Each win rate in the log, with its words and its task: the rules, the options and the baseline."""
    for row in with_times_apart(run.log) if axis != "steps" else run.log:
        for column in (column for column in row if column.startswith(WIN_RATE)):
            relation, _, word = column.removeprefix(WIN_RATE).partition(" ")
            name = run.baselines.get(word)
            task = run.table, run.mark_of(name, row["steps"]) if name else word
            yield f"win rate {relation} {name or word}", task, (row[axis], row[column])
