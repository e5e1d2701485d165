"""What a run does between two updates: it evaluates, logs, saves, and decides whether to go on."""

import threading
import time
from enum import IntEnum

import numpy as np

from sellsword_training.ppo.algorithm import SelfPlayPPO, passes_a_multiple
from sellsword_training.ppo.callbacks import StoppingLate
from sellsword_training.runs.evaluations import Evaluations, Results
from sellsword_training.runs.job import Job
from sellsword_training.runs.monitor import Monitor
from sellsword_training.runs.saves import Saves
from sellsword_training.runs.stopping import Countdown
from sellsword_training.storage.log import WIN_RATE


class Stop(IntEnum):
    """Why a run stops early. Of the workers' reasons, the highest counts."""

    NONE = 0
    ASKED = 1  # By a callback, or by `on_evaluation`.
    DEADLINE = 2
    SIGNAL = 3


class Updates:
    def __init__(
        self,
        job: Job,
        model: SelfPlayPPO,
        saves: Saves,
        evaluations: Evaluations,
        monitor: Monitor,
        signalled: threading.Event,
    ) -> None:
        self._job, self._model, self._saves, self._evaluations = job, model, saves, evaluations
        self._monitor, self._signalled = monitor, signalled
        self._callbacks, self._countdown = StoppingLate(job.callbacks, job.workers), Countdown(job.deadline)
        self._stop = Stop.NONE
        self._error: Exception | None = None
        self._steps, self._started, self._saved = model.steps, time.perf_counter(), time.monotonic()

    def make_all(self) -> Stop:
        model, recipe = self._model, self._job.recipe
        model.after_update = self._after_update
        model.set_logger(self._monitor.logger)
        self._save()
        self._started = time.perf_counter()
        if not model.steps and recipe.eval_games and self._job.baselines:
            self._conclude({"steps": 0}, self._evaluations.regular(model.agent()), is_finished=False)
        if not self._stop:
            with self._job.workers.expecting_progress(recipe.worker_timeout):
                left = max(recipe.total_steps - model.steps, 0)
                model.learn(left, self._callbacks, log_interval=None, reset_num_timesteps=False)
        if self._error is not None:
            raise self._error
        return self._stop

    def _after_update(self) -> bool:
        model, recipe = self._model, self._job.recipe
        speed = (model.steps - self._steps) / (time.perf_counter() - self._started)
        is_finished = model.steps >= recipe.total_steps
        is_due = is_finished or passes_a_multiple(self._steps, model.steps, recipe.eval_every)
        results = self._evaluations.regular(model.agent()) if is_due and recipe.eval_games else {}
        self._conclude({"steps": model.steps, "steps_per_second": speed}, results, is_finished)
        return not self._stop

    def _conclude(self, figures: dict[str, float], results: Results, is_finished: bool) -> None:
        saves, workers = self._saves, self._job.workers
        saves.seconds += time.perf_counter() - self._started
        figures |= {WIN_RATE + name: result.win_rate for name, result in results.items()}
        row = self._monitor.log({**figures, "seconds": round(saves.seconds, 2)})
        with workers.expecting_progress(None):  # The first worker's disk, and `on_evaluation`, may be slow.
            saves.note_update(row)
            reasons = {
                Stop.ASKED: self._is_stopped_by(results) or self._callbacks.has_asked,
                # A job that stopped before its first update would be queued again for ever.
                Stop.DEADLINE: self._countdown.is_up()
                and workers.is_first
                and self._model.steps
                and not is_finished,
                Stop.SIGNAL: self._signalled.is_set(),
            }
            stop = max((reason for reason, holds in reasons.items() if holds), default=Stop.NONE)
            is_due = workers.is_first and time.monotonic() - self._saved >= self._job.recipe.save_seconds
            stops, dues = zip(*workers.gather((stop, is_due)), strict=True)
            self._stop = max(stops)
            if self._stop or is_finished or (any(dues) and self._model.steps):
                self._save()
        self._steps, self._started = self._model.steps, time.perf_counter()

    def _is_stopped_by(self, results: Results) -> bool:
        """An error, such as Optuna's for pruning, is raised once the run has been saved."""
        if not (results and self._job.on_evaluation):
            return False
        try:
            answer = self._job.on_evaluation(self._model.steps, tuple(results.values()))
        except Exception as error:
            self._error = error
            return True
        return answer is False or answer is np.False_

    def _save(self) -> None:
        self._saves.save()
        self._saved = time.monotonic()
