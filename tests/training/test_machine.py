"""A run's use of memory and of threads."""

import threading
from contextlib import contextmanager

import pytest
import torch
from threadpoolctl import ThreadpoolController

from sellsword import InputError
from sellsword_training.ppo import threads
from sellsword_training.ppo.algorithm import SelfPlayPPO
from sellsword_training.runs import job
from tests.training.runs import resume, train


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"tables": 65536, "rollout_steps": 64}, "tables or rollout_steps"),
        ({"trunk": [9000, 9000]}, "the network's widths"),
        ({"trunk": [16384], "tables": 4096, "rollout_steps": 32, "minibatch": 2**17}, "minibatch"),
        ({"trunk": [2048, 2048], "pool_snapshots": 1000}, "pool_snapshots"),
    ],
)
def test_a_recipe_that_does_not_fit_is_refused_with_what_to_lower(
    name, settings, advice, tmp_path, monkeypatch
):
    (tmp_path / "memory.max").write_text(str(3 * 2**30))
    monkeypatch.setattr("sellsword.support.machine.CGROUP", tmp_path)
    with pytest.raises(InputError, match=f"GiB of memory.* lower {advice}"):
        train(tmp_path / "run", name, total_steps=10**9, **settings)
    assert not (tmp_path / "run").exists()


def test_so_is_one_whose_memory_runs_out_all_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(SelfPlayPPO, "train", lambda model: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(InputError, match="GiB of memory"):
        train(tmp_path)


def test_a_full_gpu_is_not_blamed_on_the_machines_memory(tmp_path, monkeypatch):
    def run_out(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(SelfPlayPPO, "loss", run_out)
    with pytest.raises(InputError, match="the GPU's memory is full: lower minibatch"):
        train(tmp_path / "learning")
    monkeypatch.setattr(torch, "zeros", run_out)
    with pytest.raises(InputError, match="device 'cuda' is full"):
        train(tmp_path / "starting", device="cuda")


def test_a_resumed_run_keeps_the_default_thread_count_that_it_began_with(tmp_path, monkeypatch):
    counts, update = [], SelfPlayPPO.train
    monkeypatch.setattr(
        SelfPlayPPO, "train", lambda own: counts.append(torch.get_num_threads()) or update(own)
    )
    monkeypatch.setattr(job, "default_threads", lambda: 2)
    train(tmp_path, threads=0, total_steps=256)
    monkeypatch.setattr(job, "default_threads", lambda: 1)
    resume(tmp_path, total_steps=512)
    resume(tmp_path, total_steps=768, threads=1)
    assert counts == [2, 2, 1]


def test_threads_sleep_while_the_machine_is_busy_and_spin_again_once_it_is_quiet(monkeypatch):
    queued, looks, events = [0, 0, 1, 2, *[2] * 20], [], []

    class Clock:
        def wait(self, seconds):
            looks.append(seconds)
            return not queued

    @contextmanager
    def without_spinning(openmp):
        events.append(len(looks))
        yield
        events.append(len(looks))

    monkeypatch.setattr(threads, "_seconds_queued", lambda: {"thread": queued.pop(0)})
    monkeypatch.setattr(threads, "_without_spinning", without_spinning)
    threads._follow_the_load(None, Clock())
    assert events == [0, 1, 2, 3 + threads._CALM_LOOKS]


@pytest.mark.parametrize("setting", [None, "OMP_WAIT_POLICY", "GOMP_SPINCOUNT"])
def test_a_users_own_way_of_waiting_wins(setting, monkeypatch):
    if not ThreadpoolController().select(prefix="libgomp").lib_controllers:
        pytest.skip("this torch has another OpenMP")
    for name in threads._USERS_OWN_SETTINGS:
        monkeypatch.delenv(name, raising=False)
    if setting:
        monkeypatch.setenv(setting, "1")
    followed = threading.Event()
    monkeypatch.setattr(threads, "_follow_the_load", lambda *_: followed.set())
    with threads.torch_threads(2):
        pass
    assert followed.is_set() == (setting is None)
