"""`report`: one self-contained HTML page from run folders and result files."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2

from sellsword.agents.networks.checkpoint import MAX_BYTES
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, check_replaceable, write_whole
from sellsword.support.tensors import read_tensors
from sellsword_training.evaluation.results import Result, read_result
from sellsword_training.extras import needing_extra
from sellsword_training.reports.scores import check_scores_file, score_matrix
from sellsword_training.reports.tables import tables_of
from sellsword_training.storage.log import WIN_RATE, read_log
from sellsword_training.storage.run_folder import RunFolder

# Runs that differ in these alone are seeds of one experiment.
_INCIDENTAL = ("format", "seed", "device", "threads", "save_seconds")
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
    runs = list(dict.fromkeys(run for path in paths if path.is_dir() for run in _runs_in(path)))
    recipes = {run: _recipe_of(run) for run in runs}
    results = {str(run): _final_results(run) for run in runs}
    results |= {str(path): [read_result(path)] for path in paths if not path.is_dir()}
    matrix = None
    if scores is not None:
        matrix = score_matrix(results, {str(run): _experiment(recipe) for run, recipe in recipes.items()})
        if unfinished := [source for source, own in results.items() if not own]:
            warnings.warn(f"the scores leave out {', '.join(unfinished)}: no final evaluation", stacklevel=2)

    template = jinja2.Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    sections = {
        name: [table for result in own for table in tables_of(result)] for name, own in results.items() if own
    }
    write_whole(out, template.render(charts=_charts(recipes), sections=sections))
    if scores is not None and matrix is not None:
        matrix.write(scores)
    return as_path(out)


def _runs_in(folder: Path) -> list[Path]:
    runs = [run.path for run in RunFolder.under(folder)]
    if not runs:
        raise InputError(f"{folder} is no run folder, and holds none")
    return runs


def _final_results(run: Path) -> list[Result]:
    """A user's own file may have a name like theirs, so one that is no result doesn't stop the report."""
    results = []
    for file in RunFolder(run).results():
        try:
            results.append(read_result(file))
        except InputError as error:
            warnings.warn(f"the report leaves out {file}: {error}", stacklevel=3)
    return results


def _recipe_of(run: Path) -> dict[str, Any]:
    """With the game as an id. A recipe may have a bare name, but the run's agent knows its version."""
    recipe = RunFolder(run).settings() or {}
    with suppress(InputError, KeyError):
        recipe["game"] = "{game}-v{version}".format_map(
            read_tensors(RunFolder(run).agent_file(), "checkpoint", MAX_BYTES)[1]
        )
    return recipe


def _experiment(recipe: Mapping[str, Any]) -> str:
    settings = {key: value for key, value in recipe.items() if key not in _INCIDENTAL}
    return json.dumps(settings, default=str, sort_keys=True)


def _charts(recipes: Mapping[Path, Mapping[str, Any]]) -> list[dict[str, Any]]:
    """One for each game and baseline, with a line for each experiment."""
    if not recipes:
        return []
    with needing_extra("train", "a plot"):
        from sellsword_training.reports import curves

    found: dict[str, dict[str, dict[str, list[tuple[float, float]]]]] = {}
    for run, recipe in recipes.items():
        experiment = _experiment(recipe)
        for row in read_log(RunFolder(run).log):
            for column in (column for column in row if column.startswith(WIN_RATE)):
                title = f"{recipe.get('game')}: win rate {column.removeprefix(WIN_RATE)}"
                curve = found.setdefault(title, {}).setdefault(experiment, {}).setdefault(str(run), [])
                curve.append((row["steps"], row[column]))
    return [
        {
            "title": title,
            "svg": curves.draw([list(seeds.values()) for seeds in experiments.values()]),
            "legend": [
                (*curves.style(number), list(seeds)) for number, seeds in enumerate(experiments.values())
            ],
        }
        for title, experiments in found.items()
    ]
