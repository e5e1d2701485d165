"""Runs on a Ray cluster. Agents travel as objects and run folders as bytes, so no files need be shared."""

import tempfile
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from sellsword.agents.checkpoint import RUN_AGENT
from sellsword_training.cluster import Files, Task, connected, on_cluster, pack, unpack
from sellsword_training.experiments.job import Job
from sellsword_training.experiments.running import Run
from sellsword_training.experiments.saves import STATE, claim
from sellsword_training.recipe import Recipe
from sellsword_training.run_folder import CONFIG, replace_final_results


def run_on_cluster(address: str, jobs: Sequence[Job]) -> Generator[tuple[int, Run | Exception], None, None]:
    """Each job's number, with its run or its error, as they finish."""
    with connected(address), ExitStack() as held:
        for job in jobs:
            held.enter_context(claim(job.folder, job.resume))
        tasks = [Task(partial(_run_in_scratch, job, pack(job.folder)), job.recipe.threads) for job in jobs]
        for number, outcome in held.enter_context(closing(on_cluster(address, tasks))):
            yield number, outcome if isinstance(outcome, Exception) else _bring_home(jobs[number], *outcome)


def run_one_on_cluster(address: str, recipe: Recipe, folder: Path, resume: bool) -> Run:
    [(_, outcome)] = run_on_cluster(address, [Job.of(recipe, folder, resume)])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _run_in_scratch(job: Job, files: Files) -> tuple[Run, Files]:
    with tempfile.TemporaryDirectory(prefix="sellsword-") as scratch:
        unpack(Path(scratch), files)
        return replace(job, folder=Path(scratch)).run(), pack(Path(scratch))


def _bring_home(job: Job, run: Run, files: Files) -> Run:
    replace_final_results(job.folder, [])
    # In the order of a run's own saves, so that a kill at any moment leaves a folder that can be resumed.
    order = {CONFIG: -1, STATE: 1, RUN_AGENT: 2}
    unpack(job.folder, {name: files[name] for name in sorted(files, key=lambda name: order.get(name, 0))})
    run = replace(run, folder=job.folder)
    # The last evaluations name the agent by its path, which was the node's.
    evaluations = tuple(
        result.model_copy(update={"agent": result.agent.model_copy(update={"name": str(run.checkpoint)})})
        for result in run.evaluations
    )
    replace_final_results(job.folder, evaluations)
    return replace(run, evaluations=evaluations)
