"""A worker that dies, hangs or goes its own way stops the run with a clear error, and leaves a whole save."""

import os
import signal
import time
from pathlib import Path

import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback

import sellsword_training
from sellsword import InputError
from tests.helpers import as_flags
from tests.training import runs
from tests.training.runs import QUIET, paused, read_state, weights

SETTINGS = {**QUIET, "workers": 2, "save_seconds": 0, "worker_timeout": 5}


class Accident(BaseCallback):
    def __init__(self, rank, happen):
        super().__init__()
        self.rank, self.happen = rank, happen

    def _on_step(self):
        if self.model.workers.rank == self.rank and self.num_timesteps == 608:
            self.happen(self.model)
        return True


def children_of(process):
    lists = Path(f"/proc/{process}/task").glob("*/children")
    return {int(child) for one in lists for child in one.read_text().split()}


def is_running(process):
    stat = Path(f"/proc/{process}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def spin(_):
    while True:
        pass


@torch.no_grad()
def change_weights(model):
    model.network.value_net.bias += 1


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return weights(runs.train(tmp_path_factory.mktemp("unbroken"), **SETTINGS))


def train_into_an_accident(folder, kind, words, accident, **changes):
    before = children_of(os.getpid())
    with pytest.raises(kind, match=words):
        sellsword_training.train({"game": "condottiere", **SETTINGS, **changes}, folder, callback=accident)
    assert children_of(os.getpid()) == before
    assert read_state(folder)[1]["steps"] == 512


@pytest.mark.slow
def test_a_killed_worker_stops_the_run_which_then_resumes_exactly(tmp_path, unbroken):
    accident = Accident(1, lambda _: os.kill(os.getpid(), signal.SIGKILL))
    train_into_an_accident(tmp_path, OSError, "worker 1 was killed by signal 9", accident)
    assert weights(runs.resume(tmp_path, total_steps=1024)) == unbroken


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rank", "happen", "kind", "words"),
    [
        (2, lambda _: os._exit(3), OSError, "^worker 2 ended with code 3$"),
        (1, lambda _: os.kill(os.getpid(), signal.SIGSTOP), OSError, "worker 1 hangs"),
        (1, spin, OSError, "worker 1 hangs"),
        (0, lambda _: time.sleep(10_000), OSError, "worker 0 hangs"),
        (1, lambda _: 1 / 0, ZeroDivisionError, "In worker 1"),
        (0, lambda _: 1 / 0, ZeroDivisionError, "division by zero"),
        (1, lambda model: model.set_opponents(["random"]), InputError, "leagues differ"),
        (1, change_weights, InputError, "weights differ"),
    ],
)
def test_any_other_failure_is_named_too(tmp_path, rank, happen, kind, words):
    train_into_an_accident(tmp_path, kind, words, Accident(rank, happen), workers=max(rank + 1, 2))


@pytest.mark.slow
def test_a_slow_hook_is_no_hang(tmp_path):
    recipe = {"game": "condottiere", **SETTINGS, "eval_games": 4}
    run = sellsword_training.train(recipe, tmp_path, on_evaluation=lambda steps, _: steps and time.sleep(9))
    assert run.is_finished


@pytest.mark.slow
def test_no_worker_outlives_the_first(tmp_path):
    with paused(2, "train", "condottiere-quick", "--out", tmp_path, *as_flags(SETTINGS)) as first:
        [other] = children_of(first.pid)
        first.kill()
        first.communicate()  # The other has the same pipes, so this waits for it too.
    while is_running(other):
        time.sleep(0.01)
    assert runs.resume(tmp_path, total_steps=1024).is_finished
