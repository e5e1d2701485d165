"""Work on a two-node cluster equals local work. `test_ray.py` runs this file, confined to loopback.

The tests name files by relative paths, in a folder that the nodes know nothing of.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import ray
from ray.cluster_utils import Cluster

import sellsword_training
from sellsword import InputError
from sellsword_training.cli import main
from sellsword_training.evaluation.playing.match import EvaluationError
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.storage.state import read_state
from tests.integrations.commands import ROOT
from tests.integrations.loopback import MEMORY, check_confined

RECIPE = {
    "game": "condottiere",
    "options": {"num_players": 2},
    "total_steps": 8192,
    "tables": 64,
    "trunk": [16],
    "snapshot_every": 4096,
    "eval_games": 0,
    "final_eval_games": 40,
    "device": "cpu",
    "threads": 1,
}
NODE = {"num_cpus": 1, "object_store_memory": MEMORY, "node_ip_address": "127.0.0.1"}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("nodes")


@pytest.fixture(scope="module")
def cluster(scratch):
    check_confined()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        nodes = Cluster(initialize_head=True, head_node_args={**NODE, "include_dashboard": False})
        nodes.add_node(**NODE)
    yield nodes
    nodes.shutdown()


@pytest.fixture
def address(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sellsword_training.train(RECIPE, "rival", quiet=True, seed=9)
    return cluster.address


@pytest.fixture
def connected(address):
    """Connected by the caller, so that the nodes keep their workers from one call to the next."""
    ray.init(address, _node_ip_address="127.0.0.1")
    yield address
    ray.shutdown()


def stored(folder):
    """All of a run folder but for what holds the time."""
    files = [
        *Path(folder).rglob("*.safetensors"),
        *Path(folder).rglob("*.onnx"),
        *Path(folder).rglob("*.json"),
        *Path(folder).rglob("*.toml"),
    ]
    return {file.relative_to(folder): file.read_bytes() for file in files if file.stem != "state"}


def test_a_command_connects_from_a_process_of_its_own(address):
    line = [sys.executable, "-m", "sellsword_training.cli", "eval", "condottiere", "rival", "--json"]
    remote = subprocess.check_output([*line, "--games=40", "--ray", address], text=True)
    assert remote.strip() == sellsword_training.evaluate("condottiere", "rival", games=40).model_dump_json(
        indent=1
    )


def test_tournaments_and_suites_print_the_same(connected, capsys):
    for words in [["tournament", "condottiere", "rival", "heuristic", "--games=40"], ["suite", "rival"]]:
        assert main([*words, "--json"]) == 0
        local = capsys.readouterr().out
        assert main([*words, "--json", "--ray", connected]) == 0
        assert local in capsys.readouterr().out


def test_records_come_back(connected):
    sellsword_training.evaluate("condottiere", "rival", games=20, records="local")
    sellsword_training.evaluate("condottiere", "rival", games=20, records="remote", ray=connected)
    assert len(stored("remote")) == 20
    assert stored("remote") == stored("local")


def test_a_network_and_a_loss_of_ones_own_need_no_file_on_the_nodes(connected):
    shutil.copy(ROOT / "tests" / "training" / "nets.py", "own_nets.py")
    recipe = {key: value for key, value in RECIPE.items() if key != "trunk"}
    recipe |= {"network": "own_nets.py:Remembering", "algorithm": "own_nets.py:Guessing", "history": 4}
    remote = sellsword_training.train(recipe, "remote", quiet=True, ray=connected)
    local = sellsword_training.train(recipe, "local", quiet=True)
    assert remote.checkpoint.read_bytes() == local.checkpoint.read_bytes()
    assert len(list(Path("remote", "snapshots").glob("*.onnx"))) == 1


def test_a_run_with_a_checkpoint_for_a_rival_and_a_start_comes_back_and_resumes(connected):
    recipe = {**RECIPE, "opponents": ["snapshots", "rival"], "baselines": ["rival/agent.safetensors"]}
    recipe["start_from"] = "rival"

    def train_and_resume(**where):
        sellsword_training.train(recipe, "run", quiet=True, **where)
        run = sellsword_training.train("run", resume=True, quiet=True, total_steps=16384, **where)
        assert run.steps == 16384
        files = stored("run")
        shutil.rmtree("run")
        return run.checkpoint, run.evaluations, files

    assert train_and_resume(ray=connected) == train_and_resume()
    assert ray.is_initialized()


def test_failures_come_back_as_the_local_errors(connected):
    def cheat(observations, masks, rng):
        return masks.argmin(axis=1)

    with pytest.raises(EvaluationError, match="cheat played") as failure:
        sellsword_training.evaluate("condottiere", cheat, games=4, ray=connected)
    assert failure.value.record["game"] == "condottiere"

    lock = threading.Lock()
    with pytest.raises(InputError, match="can't be sent"):
        sellsword_training.evaluate("condottiere", lambda *_: lock, games=4, ray=connected)

    assert str(ROOT / "examples") not in sys.path
    with pytest.raises(InputError, match="importable on every node"):
        sellsword_training.evaluate(f"{ROOT}/examples/bounty.py:bounty", "random", games=4, ray=connected)


@pytest.mark.parametrize("wrong", ["local", "", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:1"])
def test_a_wrong_address_is_refused_and_starts_nothing(cluster, wrong, tmp_path):
    with pytest.raises(InputError, match="Ray cluster"):
        sellsword_training.evaluate("condottiere", "random", games=4, ray=wrong)
    with pytest.raises(InputError, match="Ray cluster"):
        sellsword_training.train(RECIPE, tmp_path / "run", ray=wrong)
    with pytest.raises(InputError, match="Ray cluster"):
        sellsword_training.sweep(RECIPE, tmp_path / "sweep", ray=wrong, seed=[0, 1])
    assert not any(tmp_path.iterdir())
    assert not ray.is_initialized()


def test_an_evaluation_survives_the_loss_of_a_worker(address, tmp_path, capsys):
    fuse = tmp_path / "fuse"

    def fragile(observations, masks, rng):
        try:
            fuse.unlink()
        except FileNotFoundError:
            return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)
        os._exit(1)

    local = sellsword_training.evaluate("condottiere", fragile, games=40)
    fuse.touch()
    assert sellsword_training.evaluate("condottiere", fragile, games=40, ray=address) == local
    assert not fuse.exists()
    assert not ray.is_initialized()
    assert not capsys.readouterr().out


def test_a_run_that_is_lost_goes_on_from_the_save_that_it_sent_home(address, tmp_path):
    fuse, home, evaluated = tmp_path / "fuse", tmp_path / "remote", tmp_path / "evaluated"

    def fragile(steps, results):
        with evaluated.open("a") as file:
            print(steps, file=file)
        if steps == 6144 and fuse.exists():
            while not (home / "state.safetensors").exists() or read_state(RunFolder(home))[1]["steps"] < 4096:
                time.sleep(0.01)
            fuse.unlink()
            os._exit(1)

    recipe = {**RECIPE, "save_seconds": 0, "eval_games": 8, "eval_every": 2048, "keep_best": True}
    fuse.touch()
    remote = sellsword_training.train(recipe, "remote", quiet=True, ray=address, on_evaluation=fragile)
    assert evaluated.read_text().split() == ["0", "2048", "4096", "6144", "6144", "8192"]
    local = sellsword_training.train(recipe, "local", quiet=True)
    for file in ("agent.safetensors", "best/agent.safetensors", "config.toml"):
        assert Path("remote", file).read_bytes() == Path("local", file).read_bytes()
    assert remote.progress.filter(regex="^steps$|/").equals(local.progress.filter(regex="^steps$|/"))


def test_a_sweep_survives_the_loss_of_a_node(cluster, address, scratch):
    """This comes last, as it leaves one node."""

    def remove_a_node_once_both_train():
        while len(list(scratch.glob("sellsword-*/config.toml"))) < 2:
            time.sleep(0.01)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    Path("recipe.toml").write_bytes(Path("rival/config.toml").read_bytes())
    words = ["train", "recipe.toml", "--out", "sweep", "--set", "seed=0,1", "--set", "total_steps=100_000"]
    assert main([*words, "--processes", "1"]) == 0
    Path("sweep").rename("local")

    threading.Thread(target=remove_a_node_once_both_train, daemon=True).start()
    assert main([*words, "--ray", address]) == 0
    assert stored("sweep") == stored("local")
