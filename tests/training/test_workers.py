"""Several workers train one run: the same update, one folder and one log, and an exact resume."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CallbackList,
    CheckpointCallback,
    EveryNTimesteps,
    StopTrainingOnMaxEpisodes,
)

import sellsword_training
from sellsword import InputError, Pool
from sellsword_training import Minibatch, SelfPlayPPO
from sellsword_training.distributed import shared_memory
from sellsword_training.distributed.together import together
from sellsword_training.ppo.optimiser import shared_out
from sellsword_training.ppo.plan import make_plan
from sellsword_training.runs import cores
from tests.helpers import EVERY_PART, TINY, as_flags, recipe_of, run_python
from tests.training import runs
from tests.training.nets import Guessing, Remembering, last_legal
from tests.training.runs import MODEL, QUIET, paused, press_ctrl_c, read_log, read_state, weights

ONE_UPDATE = {
    **MODEL,
    **EVERY_PART,
    "game": "condottiere",
    "tables": 33,  # So that the workers' shares differ.
    "rollout_steps": 32,
    "epochs": 2,
    "teacher": "heuristic",
    "log_barrier": 0.01,
}
COLUMNS = "observations masks secrets actions log_probs values advantages returns advice weights"


class Noting(SelfPlayPPO):
    def loss(self, minibatch):
        self.seen.append({name: getattr(minibatch, name) for name in COLUMNS.split()})
        return super().loss(minibatch)


class Joined(SimpleNamespace):
    mean = Minibatch.mean


def update_once(workers):
    model = Noting(replace(make_plan(ONE_UPDATE, {}), workers=workers))
    model.seen = []
    model.learn(33 * 32)
    played = model.rollout_buffer.decisions.advantages(model.gamma, model.gae_lambda)
    return workers.gather((model.seen, played, model.policy.arrays()))


def test_two_workers_make_the_update_that_one_process_makes_on_the_same_decisions():
    seen, played, learnt = zip(*together(2, update_once, update_once), strict=True)
    whole = [{name: torch.cat([a[name], b[name]]) for name in a} for a, b in zip(*seen, strict=True)]
    assert any(len(a["actions"]) != len(b["actions"]) for a, b in zip(*seen, strict=True))
    assert not torch.equal(seen[0][0]["observations"][:8], seen[1][0]["observations"][:8])

    # The minibatches have the recipe's size, and are one sample of all the tables.
    kept = torch.cat([one["weights"] for one in whole[: len(whole) // 2]])
    assert len(kept) == pytest.approx(len(np.concatenate(played)) / 2, rel=0.1)
    assert kept.mean() == pytest.approx(1, abs=0.1)
    assert len(whole) == 2 * round(len(kept) / 64) > 4

    alone = SelfPlayPPO(ONE_UPDATE)
    before = {name: one.copy() for name, one in alone.policy.arrays().items()}
    epochs = iter([whole[: len(whole) // 2], whole[len(whole) // 2 :]])
    alone.rollout_buffer.get = lambda _: [Joined(**one, history=None, share=1) for one in next(epochs)]
    alone.learn(33 * 32)
    expected = alone.policy.arrays()
    assert expected.keys() == learnt[0].keys()
    for name, values in expected.items():
        assert np.array_equal(learnt[0][name], learnt[1][name]), name
        moved = np.abs(values - before.get(name, 0)).max()
        assert moved > 0 or name.startswith("step."), name
        assert np.abs(learnt[0][name] - values).max() <= 0.002 * moved, name


def exchange_all_kinds(workers):
    shared_memory._SLOT_BYTES = 2**16  # Whatever is larger goes through gloo.
    found = []
    for length in (1, 5001, 20_000):
        workers.add_up(total := torch.arange(length) * (workers.rank + 1.0))
        owned = [
            torch.full((length,), workers.rank),
            torch.tensor(workers.rank == 2),
            torch.full((3,), workers.rank + 0.5),
        ]
        workers.hand_out(owned, [1, 2, 1])
        lengths = [len(one) for one in workers.gather(bytes(4 * length * workers.rank))]
        found += [
            torch.equal(total, torch.arange(length) * 6.0),
            [one.unique().tolist() for one in owned] == [[1], [True], [1.5]],
            lengths == [0, 4 * length, 8 * length],
        ]
    return workers.gather(found)


@pytest.mark.slow
def test_three_workers_exchange_messages_of_any_size(monkeypatch):
    monkeypatch.setattr(shared_memory, "_SLOT_BYTES", shared_memory._SLOT_BYTES)  # It is put back afterwards.
    assert together(3, exchange_all_kinds, exchange_all_kinds) == [[True] * 9] * 3


def test_muons_matrices_are_shared_out_by_their_cost():
    matrices = [torch.empty(shape) for shape in [(128, 128), (128, 510), (128, 128)]]
    assert [shared_out(matrices, workers) for workers in (1, 2, 8)] == [[0, 0, 0], [1, 0, 1], [1, 0, 2]]


class Coach(BaseCallback):
    """It changes the league, the advantages and the log."""

    def _on_step(self):
        return True

    def _on_rollout_end(self):
        self.model.rollout_buffer.advantages += 0.01
        self.logger.record("coach/rank", self.model.workers.rank)
        if self.num_timesteps == 512:
            self.model.set_opponents(["ppo-v0", Pool(["snapshots", last_legal])], share=0.8)
        if self.num_timesteps == 1024:  # The games of the earlier ones go on for a while.
            self.model.set_opponents(["snapshots", self.model.agent()])


def stop_at(steps):
    return lambda played, _: played < steps


@pytest.mark.slow
def test_all_the_parts_of_a_run_resume_to_the_same_weights(tmp_path):
    recipe = {key: value for key, value in TINY.items() if key != "trunk"}
    recipe |= {"game": "condottiere", "num_players": 2, "total_steps": 4096, "eval_every": 256, "workers": 2}
    recipe |= {"network": Remembering, "algorithm": Guessing, "history": 4, "teacher": "heuristic"}
    recipe |= {"tables": 8, "rollout_steps": 32}
    recipe |= {"opponent_sampling": "hardest", "pool_snapshots": 1, "learn_share": 0.5, "keep_best": True}

    def train(out, **how):
        return sellsword_training.train({}, tmp_path / out, quiet=True, callback=Coach(), **recipe, **how)

    whole = train("whole")
    assert train("parts", on_evaluation=stop_at(1280)).steps == 1280
    assert len(read_state(tmp_path / "parts")[1]["set_opponents"]) > 1
    parts = train("parts", resume=True)
    for file in ("agent.onnx", "best/agent.onnx"):
        assert (parts.folder / file).read_bytes() == (whole.folder / file).read_bytes()
    untimed = [run.progress.filter(regex="^steps$|/") for run in (whole, parts)]
    assert untimed[0].equals(untimed[1])
    assert set(whole.progress["coach/rank"].dropna()) == {0.5}
    assert whole.progress["wins/ppo-v0"].notna().any()


def test_the_folder_and_the_log_are_those_of_one_run(tmp_path):
    given, saving = [], CheckpointCallback(8, tmp_path / "copies")
    settings = {**TINY, "game": "samurai_spirit", "workers": 2, "baselines": ["heuristic"], "tables": 33}
    run = sellsword_training.train(
        settings, tmp_path / "run", quiet=True, callback=saving, on_evaluation=lambda *one: given.append(one)
    )
    log = run.progress
    assert (
        list(log["steps"]) == [*range(0, 2048, 33 * 8), 2079] and len([*(tmp_path / "copies").iterdir()]) == 7
    )
    assert len(list((run.folder / "tensorboard").iterdir())) == 1
    assert log["rollout/learnt"].max() > 17 * 8  # More than one worker could have.
    assert [steps for steps, _ in given] == [0, 1056, 2079]
    for result, teammates in zip(run.evaluations, (None, "heuristic-v0"), strict=True):
        alone = sellsword_training.evaluate("samurai_spirit", run.checkpoint, teammates=teammates, games=8)
        assert result == alone


class First:
    def __init__(self):
        self.rule = "first"

    def act(self, turn, rng):
        return turn.legal_actions()[0]


class Holder(BaseCallback):
    def __init__(self, agent):
        super().__init__()
        self.agent = agent

    def _on_step(self):
        if self.num_timesteps in (128, 512):
            self.model.set_opponents([self.agent, "random"][: 1 + (self.num_timesteps == 512)])
        return True


@pytest.mark.slow
def test_a_callbacks_copies_keep_one_league_with_the_recipes_agent_and_beside_a_stop(tmp_path):
    """The stop comes in the first worker alone, just before the league changes."""
    stop = EveryNTimesteps(288, StopTrainingOnMaxEpisodes(0))
    callbacks = CallbackList([stop, Holder(agent := First())])
    recipe = {"game": "condottiere", **QUIET, "workers": 2}
    assert sellsword_training.train(recipe, tmp_path, opponents=[agent], callback=callbacks).steps == 512
    assert read_state(tmp_path)[1]["league"]["roster"]["names"][2:] == ["First", "random"]


class Witness(BaseCallback):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def _on_training_start(self):
        model = self.model
        np.savez(self.folder / f"{model.workers.rank}.npz", **model.policy.arrays())
        np.save(self.folder / f"seeds-{model.workers.rank}.npy", model.collector.batch.seeds)

    def _on_step(self):
        return True


@pytest.mark.slow
def test_another_number_of_workers_goes_on_from_the_same_weights_optimiser_and_league(tmp_path):
    folder, deals = tmp_path / "run", []
    runs.train(
        folder, workers=2, count_steps="learner", opponent_share=0.9, opponents=["snapshots", "random"]
    )
    for workers, total_steps in [(3, 2048), (1, 3072), (2, 4096)]:
        arrays, before = read_state(folder)
        run = runs.resume(folder, workers=workers, total_steps=total_steps, callback=Witness(tmp_path))
        assert total_steps <= run.steps < total_steps + 32
        for rank in range(workers):
            with np.load(tmp_path / f"{rank}.npz") as found:
                assert found.keys() == arrays["learner"].keys()
                assert all(np.array_equal(found[name], arrays["learner"][name]) for name in found)
            deals += np.load(tmp_path / f"seeds-{rank}.npy").tolist()
        assert before["snapshots"][-1] in read_state(folder)[1]["snapshots"]
    assert len(set(deals)) == 3 * 32
    steps = [row["steps"] for row in read_log(folder)]
    assert steps == sorted(set(steps))


@pytest.mark.slow
def test_ctrl_c_saves_all_the_workers(tmp_path):
    with paused(
        2, "train", "condottiere-quick", "--out", tmp_path / "a", *as_flags(QUIET), "--set=workers=2"
    ) as run:
        assert press_ctrl_c(run).count("Stopped and saved at 512 steps") == 1
    runs.resume(tmp_path / "a", total_steps=1024)
    sellsword_training.train("condottiere-quick", tmp_path / "b", quiet=True, workers=2, **QUIET)
    assert weights(tmp_path / "a") == weights(tmp_path / "b")


UNGUARDED = """
import sellsword_training
from torch import nn

print("once")

class Net(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.layer = nn.Linear(spec.layout.size, len(spec.actions) + 1)

    def forward(self, observations):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]

run = sellsword_training.train(
    {"game": "condottiere"}, network=Net, opponents=[lambda _, masks, rng: masks.argmax(axis=1)],
    workers=2, tables=8, total_steps=512, eval_games=0, final_eval_games=0,
)
print(run.steps)
"""


@pytest.mark.slow
def test_a_script_needs_no_guard(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    assert run_python("script.py", cwd=tmp_path).split() == ["once", "512"]


@pytest.mark.slow
def test_a_sweeps_runs_may_have_workers(tmp_path):
    settings = {"game": "condottiere", **QUIET}
    found = sellsword_training.sweep(settings, tmp_path / "sweep", quiet=True, workers=[1, 2])
    assert weights(found["workers=2"]) == weights(runs.train(tmp_path / "run", workers=2))
    assert weights(found["workers=2"]) != weights(found["workers=1"])


def listening(workers):
    own = {link.readlink().name for link in Path("/proc/self/fd").iterdir() if link.exists()}
    rows = [
        line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()
    ]
    return workers.gather({row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in own})


@pytest.mark.slow
def test_local_workers_listen_on_loopback_alone(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "no-such-interface")
    assert together(2, listening, listening) == [{"0100007F"}] * 2
    assert os.environ["GLOO_SOCKET_IFNAME"] == "no-such-interface"


@pytest.mark.parametrize(
    ("changes", "has_user_code", "expected"),
    [
        ({}, False, 8),
        ({"tables": 4096}, False, 16),
        ({}, True, 1),
        ({"threads": 4}, False, 1),
        ({"total_steps": 100_000}, False, 1),
        ({"workers": 3}, True, 3),
    ],
)
def test_the_default_fills_the_cores_where_that_is_safe_and_pays(
    monkeypatch, changes, has_user_code, expected
):
    monkeypatch.setattr(cores, "available_cores", lambda: 16)
    monkeypatch.setattr(cores, "memory_limit", lambda: 2**36)
    recipe = recipe_of("condottiere-quick", **changes)
    assert cores.count_workers(recipe, 0, has_user_code) == expected
    assert cores.count_workers(recipe, 5, has_user_code) == changes.get("workers", 1 if has_user_code else 5)
    with ThreadPoolExecutor() as pool:  # As under a tuner that runs its trials in threads.
        assert pool.submit(cores.count_workers, recipe, 0, has_user_code).result() == changes.get(
            "workers", 1
        )


def test_what_workers_cannot_do_is_refused_before_anything_starts(tmp_path):
    with pytest.raises(InputError, match="workers must be at most 32"):
        runs.train(tmp_path / "run", workers=33)
    with (tmp_path / "file").open("w") as file, pytest.raises(InputError, match="can't be copied"):
        sellsword_training.train(
            {"game": "condottiere", **QUIET}, tmp_path / "run", callback=Witness(file), workers=2
        )
    assert not (tmp_path / "run").exists()
    with pytest.warns(UserWarning, match="workers can have an effect only in a run"):
        SelfPlayPPO({"game": "condottiere", **MODEL}, workers=2)
