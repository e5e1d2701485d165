"""`report`: one self-contained HTML page from runs and results, and its figures as files."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import jinja2

from sellsword.support.checks import InputError, choice
from sellsword.support.files import PathLike, as_path, check_replaceable, write_whole
from sellsword_training.evaluation.results import read_result
from sellsword_training.extras import needing_extra
from sellsword_training.reports.scores import ScoreMatrix, check_scores_file
from sellsword_training.studies.compare_runs import compared
from sellsword_training.studies.experiments import experiments_of, final_scores
from sellsword_training.studies.sources import Sources, SourcesLike, read_sources
from sellsword_training.tabulating.tables import TextTable, as_html

_OPENING = rb"<!doctype html>.*<title>Sellsword report</title>"
_FIGURE = rb"%PDF.*/Creator \(Sellsword\)|<\?xml.*<dc:title>Sellsword</dc:title>"
_MOST_FIGURE_BYTES = 2**26


def report(
    sources: SourcesLike,
    out: PathLike = "report.html",
    scores: PathLike | None = None,
    by: str = "steps",
    figures: PathLike | None = None,
    figure_format: str | None = None,
) -> Path:
    """Write an HTML page of runs and results, with curves `by` "steps" or by "time" spent training.

    A source is a run, a folder of runs, a result, or a file written by `--json`. Give one, a list, or a dict by
    label, as for `compare_runs`. `figures` is a folder for each chart as a file: a "pdf", or with `figure_format`
    an "svg". `scores` is a file for the win rates by run and task. If it ends in .npz it holds an array for each
    algorithm, which is what rliable takes. Otherwise it is one CSV of all runs.
    """
    by, suffix = (
        choice(by, "by", ("steps", "time")),
        choice(figure_format or "pdf", "figure_format", ("pdf", "svg")),
    )
    if figure_format and figures is None:
        raise InputError("figure_format needs figures, the folder to save them in")
    _check_apart(out, scores, figures)
    check_replaceable(out, "a report", _OPENING)
    if scores is not None:
        check_scores_file(scores)
    found = read_sources(sources)
    matrix = None if scores is None else ScoreMatrix(found)
    if matrix and (
        left_out := [str(run) for run in found.runs if not (run.is_finished and run.folder.results())]
    ):
        warnings.warn(
            f"the scores leave out {', '.join(left_out)}: unfinished, or no final evaluation", stacklevel=2
        )

    charts = []
    if found.runs:
        with needing_extra("train", "a plot"):
            from sellsword_training.reports.curves import charts_of
        charts = charts_of(experiments_of(found.runs), by)
    if not charts and (figures is not None or by != "steps"):
        raise InputError(
            "there are no learning curves to draw: no source is a run with evaluations in its log"
        )
    numbered = enumerate(charts, start=1)
    files = (
        {} if figures is None else {as_path(figures) / one.file_name(n, suffix): one for n, one in numbered}
    )
    for file in files:
        check_replaceable(file, "a figure", _FIGURE, _MOST_FIGURE_BYTES)

    sections = [(source, as_html(tables, with_style=False)) for source, tables in _sections(found) if tables]
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    write_whole(out, template.render(charts=charts, sections=sections, style=as_html([])))
    for file, chart in files.items():
        write_whole(file, chart.file(suffix))
    if matrix and scores is not None:
        matrix.write(scores)
    return as_path(out)


def _check_apart(out: PathLike, scores: PathLike | None, figures: PathLike | None) -> None:
    first: dict[Path, str] = {}
    for what, path in {"the page": out, "the scores": scores, "the figures": figures}.items():
        if path is not None and (other := first.setdefault(as_path(path).resolve(), what)) != what:
            raise InputError(f"{other} and {what} can't both be {path}")


def _sections(sources: Sources) -> Iterator[tuple[str, list[TextTable]]]:
    if len(scored := {run: own for run in sources.runs if (own := final_scores(run))}) > 1:
        with suppress(InputError):  # Two runs with one seed are shown, each by itself.
            yield "Final win rates", compared({run: sources.runs[run] for run in scored}, scored).tables()
    for run in sources.runs:
        yield str(run), [table for file in run.folder.results() for table in read_result(file).tables()]
    for name, result in sources.results.items():
        yield name, result.tables()
