"""A run from start to end: learning, saving, stopping and going on."""

import shlex
import signal
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from sellsword.agents.checkpoint import RUN_AGENT
from sellsword.agents.names import AgentLike, load_agent
from sellsword.agents.network import Network
from sellsword.agents.protocol import Agent
from sellsword.engine.threads import available_cores
from sellsword.support.checks import InputError
from sellsword.support.files import write_csv
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.experiments import saves as run_folder
from sellsword_training.experiments.baselines import evaluate_beside, load_baselines
from sellsword_training.experiments.monitor import Monitor
from sellsword_training.experiments.planning import check_same_run
from sellsword_training.experiments.warm_start import load_start
from sellsword_training.ppo.learner import find_device
from sellsword_training.ppo.trainer import Trainer, passes_a_multiple
from sellsword_training.recipe import Recipe
from sellsword_training.run_folder import LOG, WIN_RATE, replace_final_results

# Regular evaluations use other deals than the last one, which therefore chose nothing.
_REGULAR_SEED, _FINAL_SEED = 1, 0
_MOST_DEFAULT_THREADS = 8


@dataclass(frozen=True)
class Run:
    folder: Path
    recipe: Recipe
    steps: int
    seconds: float
    evaluations: tuple[Evaluation, ...]

    @property
    def checkpoint(self) -> Path:
        return self.folder / RUN_AGENT

    def __fspath__(self) -> str:
        """A run names its agent wherever a path does."""
        return str(self.folder)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run, which was saved first."""


def run(
    recipe: Recipe,
    opponents: Sequence[AgentLike],
    folder: Path,
    resume: bool,
    quiet: bool,
    baselines: Mapping[str, Agent | None] | None = None,
    start: Network | None = None,
) -> Run:
    # Whatever can be refused is refused before the folder is touched.
    frozen = [load_agent(opponent, recipe.spec) for opponent in opponents]
    baselines = load_baselines(recipe) if baselines is None else baselines
    start = start or load_start(recipe, folder)
    find_device(recipe.device)
    if frozen and not recipe.opponent_share:
        warnings.warn("the opponents never play, since opponent_share is 0", stacklevel=3)
    threads = recipe.threads or min(available_cores(), _MOST_DEFAULT_THREADS)

    with run_folder.claim(folder, resume), _limit_threads(threads):
        trainer = Trainer(recipe, frozen, folder)
        if start:
            trainer.learner.policy.take_weights(start)
        rows = _restore(trainer, folder)
        replace_final_results(folder, [])  # They are of weights that may now change.
        run_folder.write_config(folder, recipe)
        with Monitor(folder, recipe.total_steps, trainer.steps, rows, quiet) as monitor:
            monitor.say(f"Training {recipe.spec.id} on {trainer.learner.device}, in {folder}")
            _learn(trainer, monitor, baselines, folder, threads)
        final = evaluate_beside(
            recipe, folder / RUN_AGENT, baselines, recipe.final_eval_games, _FINAL_SEED, threads
        )
        replace_final_results(folder, final.values())
    return Run(folder, recipe, trainer.steps, rows[-1]["seconds"], tuple(final.values()))


def _learn(
    trainer: Trainer, monitor: Monitor, baselines: Mapping[str, Agent | None], folder: Path, threads: int
) -> None:
    recipe = trainer.recipe
    seconds = monitor.rows[-1]["seconds"] if monitor.rows else 0.0
    with _catch_ctrl_c() as stop:
        last_save = _save(trainer, monitor, folder)
        while not trainer.is_finished:
            started, before = time.monotonic(), trainer.steps
            figures = trainer.update()
            speed = (trainer.steps - before) / (time.monotonic() - started)
            if passes_a_multiple(before, trainer.steps, recipe.eval_every) or trainer.is_finished:
                results = evaluate_beside(
                    recipe, trainer.agent(), baselines, recipe.eval_games, _REGULAR_SEED, threads
                )
                figures |= {WIN_RATE + name: result.win_rate for name, result in results.items()}
            seconds += time.monotonic() - started
            monitor.log(
                {"steps": trainer.steps, "seconds": round(seconds, 2), "steps_per_second": speed, **figures}
            )

            stopping = stop.is_set()
            if stopping or trainer.is_finished or time.monotonic() - last_save >= recipe.save_seconds:
                last_save = _save(trainer, monitor, folder)
            if stopping:
                command = f"sellsword train {shlex.quote(str(folder))} --resume"
                raise Interrupted(f"Stopped and saved at {trainer.steps:,} steps. To go on: {command}")


def _save(trainer: Trainer, monitor: Monitor, folder: Path) -> float:
    arrays, data = trainer.state_dict()
    run_folder.write_state(folder, arrays, {**data, "log": monitor.rows, "recipe": trainer.recipe.plain()})
    trainer.save_agent(folder / RUN_AGENT)
    write_csv(folder / LOG, monitor.rows)
    return time.monotonic()


def _restore(trainer: Trainer, folder: Path) -> list[dict[str, float]]:
    """Go on from the folder's last save, if it has one. Returns the log so far."""
    rows: list[dict[str, float]] = []
    if saved := run_folder.read_state(folder):
        arrays, data = saved
        check_same_run(Recipe.parse(data["recipe"], f"saved state of {folder}"), trainer.recipe, folder)
        trainer.load_state_dict(arrays, data)
        rows = data["log"]
    elif (folder / RUN_AGENT).exists():
        raise InputError(f"{folder} has an agent and no {run_folder.STATE}, so it can't be resumed")
    run_folder.drop_snapshots_after(folder, trainer.steps)
    return rows


@contextmanager
def _limit_threads(threads: int) -> Iterator[None]:
    """Torch gets the cores. NumPy, which runs the frozen agents in between, must not spin against it."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _catch_ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks for a stop after this update. A second one stops at once."""
    stop = threading.Event()

    def ask_to_stop(number: int, frame: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, ask_to_stop) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
