"""`train`: a run from start to end, with its evaluations, saves and stops."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sellsword.agents.checkpoint import RUN_AGENT
from sellsword.agents.names import AgentLike
from sellsword.support.files import PathLike, as_path
from sellsword.support.shell import command_line
from sellsword_training import run_folder
from sellsword_training.evaluation.evaluate import evaluate
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.experiments import memory
from sellsword_training.experiments.job import Job, Run, make_job, new_recipe, read_stored, resumed_recipe
from sellsword_training.experiments.launch import handling, run_on_cluster
from sellsword_training.experiments.monitor import Monitor
from sellsword_training.experiments.saves import Saves
from sellsword_training.experiments.threads import torch_threads
from sellsword_training.ppo.algorithm import Trainer, find_device, passes_a_multiple
from sellsword_training.recipe import RecipeLike, read_recipe
from sellsword_training.run_folder import CONFIG, WIN_RATE, default_folder

# Regular evaluations use other deals than the last one, which therefore chose nothing.
_REGULAR_SEED, _FINAL_SEED = 1, 0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run, which was saved first."""


def train(
    config: RecipeLike,
    out: PathLike | None = None,
    resume: bool = False,
    quiet: bool = False,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    **settings: Any,
) -> Run:
    """Train an agent. `config` is a recipe's name, file or settings, or with `resume` a run folder.

    `settings`, such as `seed=1`, replace the recipe's. `overrides` does the same for keys with dots in them.
    `ray` is the address of a cluster to train on.
    """
    job = _plan(config, out, resume, {**(overrides or {}), **settings}, shares_a_machine=ray is not None)
    if ray is None:
        return run(job, quiet)
    [(_, outcome)] = run_on_cluster(ray, [job], run)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _plan(
    config: RecipeLike, out: PathLike | None, resume: bool, changes: Mapping[str, Any], shares_a_machine: bool
) -> Job:
    if resume and holds(config, CONFIG):
        assert not isinstance(config, Mapping)
        config, out = as_path(config) / CONFIG, out or config
    name, written = read_recipe(config)
    folder = default_folder(name, resume) if out is None else as_path(out)
    if stored := read_stored(folder) if resume else None:
        recipe = resumed_recipe(
            stored.recipe, None if config == folder / CONFIG else written, changes, folder
        )
    else:
        recipe = new_recipe(written, changes, name)
    if shares_a_machine and not (recipe.threads or (stored and stored.manifest.default_threads)):
        recipe = recipe.model_copy(update={"threads": 1})
    return make_job(recipe, folder, resume, stored.manifest if stored else None)


def holds(config: RecipeLike, file: str) -> bool:
    return isinstance(config, str | os.PathLike) and os.path.isfile(as_path(config) / file)  # noqa: PTH113


def run(job: Job, quiet: bool = True, signals: Sequence[int] = (signal.SIGINT, signal.SIGTERM)) -> Run:
    """Each of `signals` stops the run after its update, with a save."""
    recipe, folder = job.recipe, job.folder
    find_device(job.device)
    memory.check_memory(recipe)
    with (
        run_folder.claim(folder, job.resume),
        torch_threads(job.threads),
        memory.explaining_lack_of_memory(recipe),
    ):
        trainer = Trainer(recipe, job.opponents, job.device)
        if job.start:
            trainer.learner.policy.take_weights(job.start)
        saves = Saves(job, trainer)
        saves.restore()
        if trainer.steps >= recipe.total_steps + recipe.tables:
            warnings.warn(
                f"{folder} has already played {trainer.steps:,} steps, so it trains no further", stacklevel=3
            )
        run_folder.begin(folder, recipe, job.manifest)
        with (
            Monitor(folder, recipe.total_steps, trainer.steps, quiet) as monitor,
            _stopping_on(signals) as stop,
        ):
            monitor.say(f"Training {job.spec.id} on {trainer.learner.device}, in {folder}")
            _learn(job, trainer, saves, monitor, stop)
        final = tuple(_evaluate(job, folder / RUN_AGENT, recipe.final_eval_games, _FINAL_SEED).values())
        run_folder.write_results(folder, final)
    return Run(folder, recipe, trainer.steps, round(saves.seconds, 2), final)


def _learn(job: Job, trainer: Trainer, saves: Saves, monitor: Monitor, stop: threading.Event) -> None:
    recipe = job.recipe
    saves.save()
    last_save = time.monotonic()
    while not trainer.is_finished:
        started, before = time.perf_counter(), trainer.steps
        figures = trainer.update()
        speed = (trainer.steps - before) / (time.perf_counter() - started)
        if passes_a_multiple(before, trainer.steps, recipe.eval_every) or trainer.is_finished:
            results = _evaluate(job, trainer.agent(), recipe.eval_games, _REGULAR_SEED)
            figures |= {WIN_RATE + name: result.win_rate for name, result in results.items()}
        saves.seconds += time.perf_counter() - started
        row = {
            "steps": trainer.steps,
            "seconds": round(saves.seconds, 2),
            "steps_per_second": speed,
            **figures,
        }
        monitor.log(row)
        saves.note_update(row)

        stopping = stop.is_set()
        if stopping or trainer.is_finished or time.monotonic() - last_save >= recipe.save_seconds:
            saves.save()
            last_save = time.monotonic()
        if stopping:
            break
    if stop.is_set():
        command = command_line("sellsword", "train", job.folder, "--resume")
        raise Interrupted(f"Stopped and saved at {trainer.steps:,} steps. To go on: {command}")


def _evaluate(job: Job, agent: AgentLike, games: int, seed: int) -> dict[str, Evaluation]:
    role = "teammates" if job.spec.cooperative else "against"
    common: dict[str, Any] = {"games": games, "seed": seed, "threads": job.threads, **job.recipe.options}
    return {
        name: evaluate(job.spec, agent, **{**common, role: others})
        for name, others in job.baselines.items()
        if games
    }


@contextmanager
def _stopping_on(signals: Sequence[int]) -> Iterator[threading.Event]:
    """The first signal asks for a stop after this update. Ctrl-C after that stops at once."""
    stop = threading.Event()

    def ask_to_stop(number: int, frame: object) -> None:
        if number == signal.SIGINT:
            if stop.is_set():
                raise KeyboardInterrupt
            with suppress(RuntimeError):  # The signal came in the midst of other output.
                print(
                    "Finishing this update, to save it. Ctrl-C again stops at once.",
                    file=sys.stderr,
                    flush=True,
                )
        stop.set()

    with handling(signals, ask_to_stop):
        yield stop
