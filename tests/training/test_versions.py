"""A stored run keeps the versions that it began with, whatever has been released since."""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sellsword
from sellsword import InputError
from sellsword.agents import versions
from sellsword.agents.scripted import RandomAgent
from sellsword.engine.registry import GAMES
from sellsword.kernel.table import NONE
from sellsword.support.tensors import read_tensors
from sellsword_training import exploit, sweep, train
from sellsword_training.runs import running
from sellsword_training.runs import sweep as sweeps
from tests.helpers import ROOT, write_random_checkpoint
from tests.training.runs import QUIET, read_log, read_state, resume, snapshots_of, weights

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:the response failed to reach par")

RELEASED = ROOT / "tests" / "releases" / "1d9a1a1" / "files"
RECIPE = {
    "game": "condottiere",
    **QUIET,
    "opponents": ["ppo", "heuristic", "search:2"],
    "final_eval_games": 2,
}


@pytest.fixture
def release_v1(tmp_path, monkeypatch):
    """Call it to release `ppo-v3`, `heuristic-v1`, `search-v1` and, if asked, `condottiere-v1`."""
    monkeypatch.chdir(tmp_path)

    def release(game=True):
        shipped = shutil.copytree(ROOT / "checkpoints", tmp_path / "shipped", dirs_exist_ok=True)
        write_random_checkpoint(shipped / "condottiere.ppo-v3.safetensors", GAMES["condottiere-v0"])
        monkeypatch.setattr(versions, "shipped", lambda folder: shipped)
        for bare in ("heuristic", "search"):
            monkeypatch.setitem(versions.VERSIONS[bare], 1, lambda *playouts: RandomAgent())
        if game:
            monkeypatch.setitem(GAMES, "condottiere-v1", replace(GAMES["condottiere-v0"], version=1))

    return release


def config_of(folder):
    return tomllib.loads(Path(folder, "config.toml").read_text())


def test_a_run_of_format_1_means_v0(release_v1):
    for copy in ("before", "after"):
        shutil.copytree(RELEASED / "bare-names-run", copy)
    resume("before", total_steps=1024)
    release_v1()
    run = resume("after", total_steps=1024)
    assert weights("after") == weights("before")
    assert (run.recipe.game, run.recipe.spec.id) == ("condottiere", "condottiere-v0")
    assert run.evaluations[0].others[0].name == "ppo-v0"
    for stored in (config_of("after"), read_tensors(run.checkpoint, "checkpoint", 2**20)[1]["config"]):
        assert (stored["format"], stored["version"]) == (3, 0)
        assert (stored["opponents"], stored["baselines"]) == (["ppo-v0", "heuristic-v0"], ["ppo-v0"])


def test_so_does_a_sweep_with_its_runs_that_had_not_begun_and_those_that_are_added(release_v1, monkeypatch):
    def run_here(at_once, jobs):
        yield from enumerate(map(running.run, jobs))

    shutil.copytree(RELEASED / "sweep", "sweep")
    shutil.rmtree("sweep/seed=1")
    shutil.copy("sweep/seed=0/eval-1.json", mine := Path("sweep/seed=0/eval-3.json"))
    release_v1()
    monkeypatch.setattr(sweeps, "run_in_processes", run_here)
    runs = sweep("sweep", resume=True, quiet=True, total_steps=384)
    recipe = {**config_of(RELEASED / "sweep/seed=0"), "total_steps": 384}
    runs |= sweep(recipe, "sweep", resume=True, quiet=True, seed=[0, 2])
    assert len(runs) == 3
    for run in runs.values():
        assert (run.recipe.version, run.recipe.opponents) == (0, ("ppo-v0",))
        assert [result.others[0].name for result in run.evaluations] == ["heuristic-v0", "random"]
        assert "win_rate/against heuristic" in read_log(run.folder)[-1]
    assert mine.read_bytes() == (RELEASED / "sweep/seed=0/eval-1.json").read_bytes()
    assert len(list(mine.parent.glob("eval-*"))) == 3


def test_a_users_recipe_means_the_newest_except_when_it_resumes_a_run(release_v1):
    train(RECIPE, "old", quiet=True)
    release_v1(game=False)
    new = train({**RECIPE, "format": 1}, "new", quiet=True).recipe
    assert (new.opponents, new.baselines[0]) == (("ppo-v3", "heuristic-v1", "search-v1:2"), "heuristic-v1")
    release_v1()
    old = train(
        RECIPE, "old", resume=True, quiet=True, total_steps=1280, opponents=RECIPE["opponents"]
    ).recipe
    assert (old.version, old.opponents) == (0, ("ppo-v2", "heuristic-v0", "search-v0:2"))
    assert train({"game": "condottiere", **QUIET}, "newest", quiet=True).recipe.spec.id == "condottiere-v1"
    with pytest.raises(InputError, match="is a run of condottiere-v0, not of condottiere-v1"):
        train({**RECIPE, "game": "condottiere-v1"}, "old", resume=True)


def test_a_recipe_that_spells_out_an_older_network_is_told_to_name_that_version(tmp_path):
    recipe = {"game": "samurai_spirit", **QUIET, "start_from": "ppo", "trunk": 128}
    older = {**recipe, "trunk": 160, "seat_encoder": 32, "blocks": 2}
    with pytest.raises(InputError, match='write start_from = "ppo-v0"'):
        train(older, tmp_path / "older", quiet=True)
    assert train(older, tmp_path / "older", quiet=True, start_from="ppo-v0").recipe.start_from == "ppo-v0"
    assert train(older, tmp_path / "older", resume=True, quiet=True, total_steps=1280).steps == 1280
    assert train(recipe, tmp_path / "newest", quiet=True).recipe.start_from == "ppo-v2"
    with pytest.raises(InputError, match="has another network"):
        train({**older, "trunk": 7}, tmp_path / "neither")


def test_so_does_exploit(release_v1):
    common = {
        "games": 4,
        "out": "run",
        "quiet": True,
        "overrides": {"tables": 32, "trunk": [4], "device": "cpu", "threads": 1},
    }
    exploit("condottiere", "ppo", 256, **common)
    release_v1()
    result = exploit("condottiere", "ppo", 512, resume=True, **common)
    assert (result.version, result.target.name, result.steps) == (0, "ppo-v2", 512)
    assert [file.name for file in Path("run").glob("eval-*")] == ["eval-1.json"]


def test_runs_go_on_with_their_own_settings_after_the_quick_recipe_has_improved(tmp_path, monkeypatch):
    small = {"tables": 32, "device": "cpu", "threads": 1}
    response = {"games": 4, "out": tmp_path / "response", "quiet": True, "overrides": small}
    exploit("condottiere", "random", 256, **response)
    before = train("condottiere-quick", tmp_path / "run", quiet=True, **QUIET).recipe
    (tmp_path / "condottiere-quick.toml").write_text('game = "condottiere"\nblocks = 5\nentropy = 0.5')
    monkeypatch.setattr("sellsword_training.recipes.request.shipped", lambda folder: tmp_path)

    assert exploit("condottiere", "random", 512, resume=True, **response).steps == 512
    assert sellsword.load_agent(tmp_path / "response").config["blocks"] == before.blocks
    with pytest.warns(UserWarning, match="goes on with its own settings"):
        assert train("condottiere-quick", tmp_path / "run", resume=True, quiet=True).recipe == before


def test_a_run_of_format_1_notices_a_swapped_snapshot(tmp_path):
    run = shutil.copytree(RELEASED / "condottiere-run", tmp_path / "run")
    shutil.copy(snapshots_of(RELEASED / "bare-names-run")[0], run / "snapshots")
    with pytest.raises(InputError, match="not the one that this run took"):
        resume(run)


@pytest.mark.slow
def test_a_stored_run_resumes_after_its_game_has_gained_a_field(tmp_path, monkeypatch):
    before, after = (shutil.copytree(RELEASED / "samurai_spirit-run", tmp_path / copy) for copy in "ab")
    resume(before, total_steps=1024)
    spec = GAMES["samurai_spirit-v0"]

    class Table(spec.table):
        guest: int = NONE

    monkeypatch.setitem(GAMES, spec.id, replace(spec, table=Table))
    assert "guest" in sellsword.new_game("samurai_spirit").spec.fields
    resume(after, total_steps=1024)
    assert weights(after) == weights(before)
    assert np.array_equal(read_state(after)[0]["tables"]["guest"], [NONE] * 8)


def test_a_warm_response_takes_the_credit_that_trained_the_policy_and_not_only_the_value(tmp_path):
    small = {"tables": 32, "device": "cpu", "threads": 1}
    exploit(
        "condottiere", "ppo-v2", 256, games=4, out=tmp_path / "run", quiet=True, overrides=small, warm=True
    )
    stored = tomllib.loads((tmp_path / "run" / "config.toml").read_text())
    assert (stored["gae_lambda"], stored["critic_sees"]) == (0.8, ["holds", "hand_strength"])
