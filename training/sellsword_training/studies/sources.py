"""The runs and results that a user hands to `compare_runs` or `report`, with any labels."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sellsword.agents.identity import told_apart
from sellsword.support.checks import InputError, quote
from sellsword.support.files import PathLike, as_path, exists
from sellsword.support.hashing import digest_of
from sellsword_training.evaluation.results import read_result
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.studies.run import Run, folders_of_runs
from sellsword_training.tabulating.tables import Tabulated

Source = PathLike | Tabulated
SourcesLike = Source | Iterable[Any] | Mapping[str, Any]


@dataclass
class Sources:
    """Each run and each result once, though it was named twice, copied, or trained again to the same weights."""

    runs: dict[RunIdentity, str | None] = field(default_factory=dict)  # With their labels.
    results: dict[str, Tabulated] = field(default_factory=dict)  # By what a page calls them.
    labels: dict[str, str] = field(default_factory=dict)  # Of those.


def read_sources(given: SourcesLike) -> Sources:
    """A dict's keys are labels, unless it is one of runs by their own names, as `load_runs` gives."""
    if isinstance(given, Mapping) and not all(_is_its_name(*pair) for pair in given.items()):
        labelled = [pair for label, group in given.items() for pair in _under_label(label, group)]
    else:
        labelled = [(one, None) for one in _each(given)]
    if not labelled:
        raise InputError("give at least one run folder or result")
    sources = Sources()
    _add_runs(sources, [(one, label) for one, label in labelled if isinstance(one, Path) and one.is_dir()])
    _add_results(
        sources, [(one, label) for one, label in labelled if not (isinstance(one, Path) and one.is_dir())]
    )
    return sources


def _is_its_name(key: object, run: object) -> bool:
    return isinstance(run, Run) and isinstance(key, str) and f"/{run.folder.as_posix()}".endswith(f"/{key}")


def _under_label(label: object, group: object) -> list[tuple[Path | Tabulated, str | None]]:
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"a label must be some text, not {quote(label)}")
    if not (sources := list(_each(group))):
        raise InputError(f"the label {quote(label)} has no runs")
    return [(one, label) for one in sources]


def _each(given: object) -> Iterator[Path | Tabulated]:
    if isinstance(given, str | os.PathLike | Tabulated):
        if not (isinstance(given, Tabulated) or exists(given)):
            raise InputError(f"there is no run folder or result at {given}")
        yield given if isinstance(given, Tabulated) else as_path(given)
    elif isinstance(given, Iterable) and not isinstance(given, bytes):
        for one in given.values() if isinstance(given, Mapping) else given:
            yield from _each(one)
    else:
        raise InputError(f"a source is a run, a folder of runs, a result or its file, not {quote(given)}")


def _add_runs(sources: Sources, folders: Iterable[tuple[Path, str | None]]) -> None:
    seen: dict[Hashable, RunIdentity] = {}
    for folder, label in folders:
        for run in map(RunIdentity, folders_of_runs(folder)):
            weights, baselines = run.folder.agent_sha256(), map(run.mark_of, run.baselines.values())
            # A log has timings, which only a copy shares.
            marks = [(weights, digest_of(run.log)), (weights, run.experiment, run.seed, *baselines)]
            first = next((seen[mark] for mark in marks if mark in seen), run)
            if sources.runs.setdefault(first, label) != label:
                raise InputError(
                    f"the run {run.folder} is under both {quote(sources.runs[first])} and {quote(label)}"
                )
            seen |= dict.fromkeys(marks, first)


def _add_results(sources: Sources, given: Iterable[tuple[Path | Tabulated, str | None]]) -> None:
    shown = [read_result(file).model_dump() for run in sources.runs for file in run.folder.results()]
    found = []
    for source, label in given:
        result = source if isinstance(source, Tabulated) else read_result(source)
        if label or result.model_dump() not in shown:
            shown.append(result.model_dump())
            found.append(
                (label or (type(result).__name__ if source is result else str(source)), result, label)
            )
    names = told_apart((name, number) for number, (name, _, _) in enumerate(found))
    for name, (_, result, label) in zip(names, found, strict=True):
        sources.results[name] = result
        sources.labels |= {name: label} if label else {}
