"""Learning curves, with a band over seeds."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

# Okabe and Ito's palette, with dashes so that colour is not the only signal.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", "dashed", "dotted")

Curve = Sequence[tuple[float, float]]


def style(number: int) -> tuple[str, str]:
    return COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]


def draw(groups: Sequence[Sequence[Curve]]) -> str:
    """An SVG with each group's mean, and a band from its lowest to its highest seed. It holds no user's text."""
    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel="steps", ylabel="win rate", ylim=(-0.02, 1.02))
    for number, curves in enumerate(groups):
        # Only where every seed has been measured, so that the band never stands for fewer.
        first, last = max(curve[0][0] for curve in curves), min(curve[-1][0] for curve in curves)
        steps = sorted({step for curve in curves for step, _ in curve if first <= step <= last})
        rates = np.array([np.interp(steps, *np.array(curve).T) for curve in curves])
        colour, dashes = style(number)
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
