"""A run's use of memory and of threads."""

import pytest
import torch
from threadpoolctl import ThreadpoolController

from sellsword import InputError
from sellsword_training.ppo.algorithm import SelfPlayPPO
from sellsword_training.runs import job
from tests.helpers import start_python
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("own", "spins"), [({}, 1000), ({"OMP_WAIT_POLICY": "PASSIVE"}, 0), ({"GOMP_SPINCOUNT": "7"}, 7)]
)
def test_torchs_threads_spin_briefly_unless_the_user_has_a_setting(own, spins, monkeypatch):
    if not ThreadpoolController().select(prefix="libgomp").lib_controllers:
        pytest.skip("this torch has another OpenMP")
    for name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT"):
        monkeypatch.delenv(name, raising=False)
    process = start_python("-c", "import sellsword_training, torch", OMP_DISPLAY_ENV="VERBOSE", **own)
    assert f"GOMP_SPINCOUNT = '{spins}'" in process.communicate()[1]
