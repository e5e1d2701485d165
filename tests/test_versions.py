"""Two versions of one game, and of an agent, live side by side."""

import copy
import dataclasses
import json
import pickle
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest

import sellsword
from sellsword import InputError, load_agent
from sellsword.agents.scripted import HeuristicAgent
from sellsword.agents.versions import VERSIONS
from sellsword.engine.registry import GAMES, find_game
from sellsword_training import SB3VecEnv, evaluate, replay, tournament, train
from sellsword_training.cli import main
from tests.helpers import GYM_IDS, ROOT, TINY, first_legal, run_python, write_random_checkpoint

pytestmark = pytest.mark.filterwarnings("ignore:.*is out of date")


def describe_briefly(view):
    return "version 1"


@pytest.fixture
def versions(name):
    """Version 1 cuts every game short, and needs no compiling of its own."""

    class Options(find_game(name).options):
        def configure(self, table):
            super().configure(table)
            table.max_steps = 12

    first = find_game(name)
    second = sellsword.register_game(dataclasses.replace(first, version=1, options=Options))
    yield first, second
    del GAMES[second.id], gymnasium.registry[GYM_IDS[name].replace("v0", "v1")]
    del pettingzoo.aec_registry[f"sellsword/{second.id}"]


@pytest.mark.parametrize("version", [0, 1])
def test_each_version_keeps_to_itself_through_every_interface(name, versions, version, tmp_path):
    spec, gymnasium_id = versions[version], GYM_IDS[name].replace("v0", f"v{version}")
    game = sellsword.new_game(spec.id, seed=0)
    while not game.is_over:
        game.apply(load_agent("heuristic").act(game.turn()))
    assert game.is_truncated == bool(version)

    tables = [
        sellsword.env(spec.id),
        pettingzoo.make("aec", f"sellsword/{spec.id}"),
        gymnasium.make(gymnasium_id),
    ]
    for env in tables:
        env.reset(seed=0)
    vectors = [gymnasium.make_vec(gymnasium_id, 1), SB3VecEnv(spec.id, 1)]
    for envs in vectors:
        envs.reset()
    games = [
        *(env.unwrapped.game for env in tables),
        *(envs.get_attr("game")[0] for envs in vectors),
        sellsword.Batch(spec.id, 1).game(0),
        sellsword.from_record(game.record()),
        sellsword.from_position(game.position()),
        sellsword.from_record(sellsword.from_position(game.position()).record()),
        copy.deepcopy(game),
    ]
    assert [one.spec for one in games] == [spec] * len(games)
    assert pickle.loads(pickle.dumps(spec)) is spec

    run = train({"game": spec.id, **TINY}, tmp_path / "run", quiet=True)
    resumed = train(run.folder, resume=True, quiet=True, total_steps=2304)
    assert load_agent(resumed).spec is spec
    results = [
        *resumed.evaluations,
        evaluate(spec.id, run, games=4),
        tournament(spec.id, ["search:1"], games=2),
    ]
    assert {result.version for result in results} == {version}
    with pytest.raises(InputError, match=f"is for {spec.id}, not"):
        load_agent(run, game=versions[1 - version])


def test_the_commands_keep_to_a_version(name, versions, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for spec in versions:
        assert main(f"eval {spec.id} heuristic --games 1 --records {spec.id} --json".split()) == 0
        assert json.loads(capsys.readouterr().out)["version"] == spec.version
        record = min(Path(spec.id).iterdir())
        assert sellsword.from_record(record).spec is spec
    assert replay(record, "game.html").exists()


def test_a_bare_name_is_the_newest_but_a_stored_spec_of_the_first_release_is_not(name, versions):
    assert sellsword.new_game(name).spec is sellsword.new_game(name.upper()).spec is versions[1]
    stored = (ROOT / "tests/releases/1d9a1a1/files" / f"{name}-spec.json").read_text()
    env = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(stored))
    env.reset(seed=0)
    assert env.unwrapped.game.spec is versions[0]
    with pytest.raises(InputError, match=f"{name}-v2', and this Sellsword has {name}-v0, {name}-v1"):
        sellsword.new_game(f"{name}-v2")
    with pytest.raises(InputError, match="has no agent ppo"):
        load_agent("ppo", name)
    with pytest.raises(InputError, match="has version 1"):
        sellsword.from_record({"game": f"{name}-v0", "version": 1, "seed": 0, "actions": []})


def test_a_variant_stays_itself_when_copied_and_cannot_take_a_released_id(name):
    variant = dataclasses.replace(find_game(name), describe=describe_briefly)
    for thing in (sellsword.new_game(variant, 0), sellsword.Batch(variant, 2)):
        for twin in (copy.deepcopy(thing), pickle.loads(pickle.dumps(thing))):
            assert (twin.game(0) if isinstance(twin, sellsword.Batch) else twin).describe(0) == "version 1"
    with pytest.raises(InputError, match="already registered"):
        sellsword.register_game(variant)


@pytest.mark.slow
def test_a_registered_variant_is_found_by_another_process(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import dataclasses, sellsword\n"
        "sellsword.register_game(dataclasses.replace(sellsword.new_game('condottiere').spec, version=7))\n"
    )
    save = "import pickle, sellsword; print(pickle.dumps(sellsword.new_game('mine:condottiere', 0)).hex())"
    load = "import pickle, sys; print(pickle.loads(bytes.fromhex(sys.argv[1])).record()['version'])"
    assert run_python("-c", load, run_python("-c", save, cwd=tmp_path), cwd=tmp_path) == "7"


class NewHeuristic(HeuristicAgent):
    name = "heuristic-v1"

    def act_batch(self, turns, rng):
        return first_legal(turns.observations, turns.masks, rng)


def test_a_bare_agent_name_is_the_newest_and_an_ids_default_opponent_stays(name, tmp_path, monkeypatch):
    before = gymnasium.make(GYM_IDS[name], seat=None).reset(seed=1)[0]
    checkpoints = shutil.copytree(ROOT / "checkpoints", tmp_path / "checkpoints")
    write_random_checkpoint(checkpoints / f"{name}.ppo-v10.safetensors", find_game(name))
    monkeypatch.setattr("sellsword.agents.versions.shipped", lambda folder: checkpoints)
    monkeypatch.setitem(VERSIONS["heuristic"], 1, NewHeuristic)
    loaded = {
        form: load_agent(form, name).name
        for form in ("ppo", "ppo-v0", "Heuristic", "heuristic-v0", "search:5")
    }
    assert [*loaded.values()] == ["ppo-v10", "ppo-v0", "heuristic-v1", "heuristic-v0", "search-v0:5"]
    assert np.array_equal(gymnasium.make(GYM_IDS[name]).reset(seed=1)[0], before)
    for form in ("heuristic-v2", "ppo-v9", "heuristically"):
        with pytest.raises(InputError, match="unknown agent"):
            load_agent(form, name)


@pytest.mark.parametrize("word", ["ppo", "search", "heuristic-v0", "random"])
def test_a_run_folder_with_a_built_in_agents_name_is_pointed_out(name, word, checkpoint, monkeypatch):
    monkeypatch.chdir(checkpoint.parent)
    Path(word).mkdir()
    shutil.move(checkpoint, word)
    with pytest.warns(UserWarning, match=f"write ./{word}"):
        assert load_agent(word, name).name.startswith(word.partition("-")[0])
    assert load_agent(f"./{word}", name).name == str(Path(word, checkpoint.name))
