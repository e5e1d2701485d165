"""Sweeps in local processes. Those on a cluster are among the integration tests."""

import pickle

import pytest

import sellsword_training
from sellsword import InputError
from sellsword_training.cli import main
from sellsword_training.recipes.combinations import combinations
from sellsword_training.recipes.request import read_request
from sellsword_training.runs import memory, on_ray, running, train
from sellsword_training.runs.sweep import is_sweep
from tests.training.runs import paused, press_ctrl_c, read_state, weights

RECIPE = """
game = "condottiere"
device = "cpu"
total_steps = 4096
tables = 64
trunk = [16]
eval_games = 0
final_eval_games = 0
"""


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "tiny.toml").write_text(RECIPE)
    return tmp_path / "tiny.toml"


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"seed": [0, 1], "entropy": 0.1}, ["seed=0", "seed=1"]),
        ({"seed": range(2), "gamma": [0.9]}, ["seed=0+gamma=0.9", "seed=1+gamma=0.9"]),
        ({"trunk": [[8], [8, 8]], "baselines": ["random", "search"]}, ["trunk=8", "trunk=8_8"]),
        ({"num_players": [2], "options.difficulty": ["easy"]}, ["num_players=2+options.difficulty=easy"]),
    ],
)
def test_lists_give_their_product(changes, names):
    assert list(combinations(read_request({"game": "samurai_spirit"}, changes))) == names


@pytest.mark.parametrize("key", ["trunk", "opponents", "baselines", "samurai", "mix.num_players"])
def test_a_list_for_a_setting_that_is_a_list_is_no_sweep(key):
    assert not is_sweep("samurai_spirit-quick", {key: [2, 3]})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"seed": 0}, "needs a list"),
        ({"seed": []}, "would give 0"),
        ({"seed": range(10**6)}, "would give 1,000,000"),
        ({"seed": [1, 1]}, "seed=1 twice"),
        ({"seed": [0, -1]}, "seed: must be from 0"),
        ({"seed": [0], "opponents": "nobody"}, "unknown agent"),
        ({"seed": [0], "device": "tpu"}, "not available"),
        ({"seed": [0], "processes": 0}, "processes must be"),
        ({"seed": [0], "resume": True}, "no sweep to resume"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(recipe, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        sellsword_training.sweep(recipe, tmp_path / "sweep", **settings)
    assert not (tmp_path / "sweep").exists()


def test_a_folder_in_use_is_refused(recipe, tmp_path):
    with pytest.raises(InputError, match="in use"):
        sellsword_training.sweep(recipe, tmp_path, seed=[0])


@pytest.mark.slow
def test_each_run_equals_one_trained_alone_and_outlasts_anothers_failure(recipe, tmp_path):
    folder = tmp_path / "sweep"
    runs = sellsword_training.sweep(recipe, folder, processes=1, seed=[0])
    with pytest.raises(InputError, match="already holds a sweep"):
        sellsword_training.sweep(recipe, folder, seed=[0])

    (runs["seed=0"].folder / "state.safetensors").write_bytes(b"damaged")
    with pytest.raises(InputError, match="seed=0"):
        sellsword_training.sweep(recipe, folder, resume=True, processes=1, seed=[0, 1])
    alone = sellsword_training.train(recipe, tmp_path / "alone", seed=1, threads=1)
    assert (folder / "seed=1" / "agent.safetensors").read_bytes() == alone.checkpoint.read_bytes()


@pytest.mark.slow
def test_ctrl_c_saves_and_the_folder_resumes(recipe, tmp_path, capsys):
    folder, first = tmp_path / "sweep", tmp_path / "sweep" / "seed=0"
    words = ["train", recipe, "--out", folder, "--processes=1", "--set=seed=0,1", "--set=total_steps=1e9"]
    with paused(2, *words) as process:
        said = press_ctrl_c(process)
    assert "Finishing each run's update" in said and f"sellsword train {folder} --resume" in said
    assert not (folder / "seed=1").exists()
    steps = read_state(first)[1]["steps"]
    assert steps == 4096

    assert main(["train", str(folder), "--resume", "--processes=1", f"--set=total_steps={steps + 64}"]) == 0
    assert capsys.readouterr().out.count(f"Trained {steps + 64:,} steps") == 2


def test_more_runs_at_once_than_the_memory_holds_are_refused(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr("sellsword_training.runs.sweep.memory_limit", lambda: 2.5 * memory.PROCESS_BYTES)
    with pytest.raises(InputError, match="only 2 of these runs at once: lower --processes"):
        sellsword_training.sweep(recipe, tmp_path / "sweep", processes=3, seed=[0, 1, 2])


def test_a_task_for_a_cluster_reserves_any_gpu_and_carries_only_our_files(recipe, tmp_path, monkeypatch):
    """The task is run here, as a node would run it."""
    for folder in ("local", "remote"):
        sellsword_training.train(recipe, tmp_path / folder, quiet=True, threads=1, final_eval_games=4)
    sellsword_training.train(tmp_path / "local", resume=True, quiet=True, total_steps=8192)
    changes = {"total_steps": 8192, "device": "auto"}
    job = train._plan(tmp_path / "remote", None, True, changes, None, shares_a_machine=True)
    on_gpu = train._plan(tmp_path / "remote", None, True, {"device": "cuda"}, None, shares_a_machine=True)
    (notes := tmp_path / "remote" / "notes.txt").write_text("before")
    task = on_ray.as_task(job)
    assert (task.gpus, on_ray.as_task(on_gpu).gpus) == (0, 1)

    notes.write_text("meanwhile")
    devices, find_device = [], running.find_device
    monkeypatch.setattr(running, "find_device", lambda name, *_: devices.append(name) or find_device(name))
    run = on_ray.bring_home(job, pickle.loads(pickle.dumps(task.make()))(task.receive))
    assert (set(devices), run.recipe.device, notes.read_text()) == ({"cpu"}, "auto", "meanwhile")
    assert weights(run.folder) == weights(tmp_path / "local")
    assert sorted(file.name for file in run.folder.glob("eval-*")) == ["eval-1.json", "eval-2.json"]
    assert {run.evaluations[0].agent.name, run.evaluations[0].rows[0]["player_0"]} == {str(run.checkpoint)}
