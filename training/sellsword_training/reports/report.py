"""`report`: one self-contained HTML page from run folders and result files."""

import os
import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

import jinja2

from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, check_replaceable, write_whole
from sellsword.support.hashing import digest_of
from sellsword_training.evaluation.results import Result, read_result
from sellsword_training.extras import needing_extra
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.reports.scores import ScoreMatrix, check_scores_file
from sellsword_training.reports.tables import tables_of
from sellsword_training.storage.run_folder import RunFolder

_OPENING = rb"<!doctype html>.*<title>Sellsword report</title>"


def report(
    sources: Sequence[PathLike], out: PathLike = "report.html", scores: PathLike | None = None
) -> Path:
    """Write the page, and with `scores` the win rates by run and task.

    A source is a run folder, a folder of run folders, or a file written by `--json`. If `scores` ends in .npz
    it holds an array for each algorithm, which is what rliable takes. Otherwise it is one CSV of all runs.
    """
    paths = [as_path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    if not paths:
        raise InputError("give at least one run folder or result file")
    check_replaceable(out, "a report", _OPENING)
    if scores is not None:
        check_scores_file(scores)
        if as_path(scores).resolve() == as_path(out).resolve():
            raise InputError(f"the page and the scores can't both be {out}")
    runs = {run: [*map(read_result, run.folder.results())] for run in _runs_in(filter(Path.is_dir, paths))}
    files: dict[str, Result] = {}
    shown = [result for own in runs.values() for result in own]
    for path in paths:
        if not path.is_dir() and (result := read_result(path)) not in [*shown, *files.values()]:
            files[str(path)] = result
    matrix = None if scores is None else ScoreMatrix(runs, files)
    left_out = [str(run) for run, own in runs.items() if not (own and run.is_finished)]
    if matrix and left_out:
        warnings.warn(f"the scores leave out {', '.join(left_out)}: no final evaluation", stacklevel=2)

    charts = []
    if runs:
        with needing_extra("train", "a plot"):
            from sellsword_training.reports.curves import charts_of
        charts = charts_of(runs)
    sections = {str(run): [table for one in own for table in tables_of(one)] for run, own in runs.items()}
    sections |= {file: tables_of(result) for file, result in files.items()}
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    write_whole(out, template.render(charts=charts, sections=sections))
    if matrix and scores is not None:
        matrix.write(scores)
    return as_path(out)


def _runs_in(folders: Iterable[Path]) -> Iterator[RunIdentity]:
    """Each run once, though it was named twice, copied, or trained again to the same weights."""
    seen: set[Hashable] = set()
    for folder in folders:
        if not (found := [run for run in RunFolder.under(folder) if run.log.is_file() and run.holds_a_run()]):
            raise InputError(f"{folder} is no run folder, and holds none")
        for run in map(RunIdentity, found):
            weights, baselines = run.folder.agent_sha256(), map(run.mark_of, run.baselines.values())
            # A log has timings, which only a copy shares.
            marks = {(weights, digest_of(run.log)), (weights, run.experiment, run.seed, *baselines)}
            if not marks & seen:
                yield run
            seen |= marks
