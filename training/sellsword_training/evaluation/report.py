"""`report`: one self-contained HTML page from run folders and result files."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from sellsword.support.checks import InputError
from sellsword.support.files import (
    PathLike,
    as_path,
    read_toml,
    refuse_to_replace_other_kinds,
    write_csv,
    write_whole,
)
from sellsword_training.evaluation.formatting import company, setting, sheets
from sellsword_training.evaluation.results import Evaluation, Result, SuiteScore, read_result
from sellsword_training.extras import needing_extra
from sellsword_training.run_folder import CONFIG, WIN_RATE, final_results_of, read_log

# Runs that differ in these alone are seeds of one experiment.
_INCIDENTAL = ("seed", "device", "threads", "save_seconds")


def report(
    sources: Sequence[PathLike], out: PathLike = "report.html", scores: PathLike | None = None
) -> Path:
    """Write the page, and with `scores` the CSV of win rates by run and task that rliable takes.

    A source is a run folder, a folder of run folders, or a file written by `--json`.
    """
    paths = [as_path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    if not paths:
        raise InputError("give at least one run folder or result file")
    refuse_to_replace_other_kinds(out, ".html")
    refuse_to_replace_other_kinds(scores, ".csv")
    runs = [run for path in paths if path.is_dir() for run in _runs_in(path)]
    results = {str(run): [read_result(file) for file in final_results_of(run)] for run in runs}
    results |= {str(path): [read_result(path)] for path in paths if not path.is_dir()}
    matrix = None if scores is None else score_matrix(results)

    template = jinja2.Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    sections = {
        name: [sheet for result in own for sheet in sheets(result)] for name, own in results.items() if own
    }
    write_whole(out, template.render(charts=_charts(runs), sections=sections))
    if scores is not None and matrix is not None:
        write_csv(scores, matrix)
    return as_path(out)


def score_matrix(results: dict[str, list[Result]]) -> list[dict[str, Any]]:
    """A row for each run, and a column for each task. rliable needs every cell, so a gap is refused."""
    by_run: dict[str, dict[str, float]] = {}
    for source, own in results.items():
        for result in own:
            if isinstance(result, SuiteScore):
                by_run[source] = {name: task.win_rate for name, task in result.tasks.items()}
            elif isinstance(result, Evaluation):
                task = f"{setting(result)} {company(result)}"
                # Files of one agent share a row, unless they measure the same task again.
                own_row = Path(source).is_dir() or task in by_run.get(result.agent.name, {})
                by_run.setdefault(source if own_row else result.agent.name, {})[task] = result.win_rate
    if not by_run:
        raise InputError("a score matrix needs finished runs, or results of eval or suite")
    tasks = list(dict.fromkeys(task for rates in by_run.values() for task in rates))
    for run, rates in by_run.items():
        if missing := [task for task in tasks if task not in rates]:
            raise InputError(f"the score matrix would have a gap: {run} has no result for {missing[0]}")
    return [{"run": run, **rates} for run, rates in by_run.items()]


def _runs_in(folder: Path) -> list[Path]:
    runs = [folder] if (folder / CONFIG).is_file() else sorted(file.parent for file in folder.rglob(CONFIG))
    if not runs:
        raise InputError(f"{folder} is no run folder, and holds none")
    return runs


def _charts(runs: Sequence[Path]) -> list[dict[str, Any]]:
    """One for each game and baseline, with a line for each experiment."""
    if not runs:
        return []
    with needing_extra("train", "a plot"):
        from sellsword_training.evaluation import curves

    found: dict[str, dict[str, dict[str, list[tuple[float, float]]]]] = {}
    for run in runs:
        recipe = read_toml(run / CONFIG, "recipe")
        experiment = json.dumps(
            {key: value for key, value in recipe.items() if key not in _INCIDENTAL}, default=str
        )
        for row in read_log(run):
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
