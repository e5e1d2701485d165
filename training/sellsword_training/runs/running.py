"""A job from start to end, in each of its workers."""

import signal
import time
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.names import parse
from sellsword.support.shell import command_line
from sellsword_training.distributed.together import together
from sellsword_training.distributed.torchrun import torchrun_launch
from sellsword_training.distributed.workers import Workers
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.ppo.building import find_device, seeded_torch
from sellsword_training.runs import memory
from sellsword_training.runs.evaluations import Evaluations
from sellsword_training.runs.job import Job
from sellsword_training.runs.monitor import Monitor
from sellsword_training.runs.saves import Saves
from sellsword_training.runs.stopping import Interrupted, stopping_on
from sellsword_training.runs.updates import Stop, Updates
from sellsword_training.studies.run import Run

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(job: Job, quiet: bool = True, signals: Sequence[int] = _SIGNALS) -> Run:
    """Each of `signals` stops the run after its update, with a save."""
    if time.time() >= job.deadline and not torchrun_launch():  # There the other workers are already waiting.
        return job.as_it_stands()
    job.give_notice(quiet)
    find_device(job.device)
    memory.check_memory(job.recipe, job.num_workers)
    first = partial(_take_part, job, quiet, signals)
    finished, stop = together(
        job.num_workers, first, partial(_take_part, job.for_other_workers(), True, _SIGNALS)
    )
    if stop == Stop.SIGNAL:
        remedy = how_to_resume(job.folder.path, [job])
        raise Interrupted(f"Stopped and saved at {finished.steps:,} steps. To go on: {remedy}")
    return finished


def _take_part(job: Job, quiet: bool, signals: Sequence[int], workers: Workers) -> tuple[Run, Stop]:
    job, recipe, folder, is_first = replace(job, workers=workers), job.recipe, job.folder, workers.is_first
    with memory.explaining_lack_of_memory(recipe):
        # For a subclass's own layers. The network's get the seed itself.
        with seeded_torch(recipe.seed ^ 1, find_device(job.device, workers)):
            model = job.algorithm(job)
        model.agent()  # A network that can't be saved is refused before any file is written.
        with folder.claimed(job.resume) if is_first else nullcontext():
            saves, evaluations = Saves(job, model), Evaluations(job)
            saves.restore()
            evaluations.recall_best(saves.is_own)
            if is_first:
                _warn_if_over(job, model.steps)
                folder.begin(recipe.plain(), saves.manifest())
            with (
                Monitor(folder, recipe.total_steps, model.steps, quiet, workers) as monitor,
                stopping_on(signals, says_so=is_first) as signalled,
            ):
                by = f" with {workers.size} workers" if workers.size > 1 else ""
                monitor.say(f"Training {job.spec.id} on {model.device}{by}, in {folder}")
                stop = Updates(job, model, saves, evaluations, monitor, signalled).make_all()
            final: tuple[Evaluation, ...] = ()
            if stop < Stop.DEADLINE:
                agent = workers.from_first(partial(_saved_agent, job, saves.agent_file))
                final = tuple(evaluations.final(agent).values())
                if is_first:
                    folder.write_results(final)
    return Run(folder.path, recipe, model.steps, round(saves.seconds, 2), final), stop


def _warn_if_over(job: Job, steps: int) -> None:
    if steps >= job.recipe.total_steps + job.recipe.tables:
        warnings.warn(
            f"{job.folder} has already played {steps:,} steps, so it trains no further", stacklevel=2
        )


def _saved_agent(job: Job, file: Path) -> BaseAgent:
    agent = load_agent(file, job.spec)
    agent.name = str((job.home or job.folder.path) / file.name)
    return agent


def how_to_resume(folder: Path, jobs: Sequence[Job]) -> str:
    for job in jobs:
        recipe = job.recipe
        names = [recipe.network, recipe.algorithm, recipe.teacher, *recipe.opponents, *recipe.named_baselines]
        if job.callbacks or job.on_evaluation or any(parse(name).is_given for name in names if name):
            return "make the same call with resume=True"
    return command_line("sellsword", "train", folder, "--resume")
