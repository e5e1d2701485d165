"""The shipped `ppo` agents are the ones that their model card describes, and still play as they did."""

import numpy as np
import pytest
import safetensors.numpy

from sellsword import load_agent
from sellsword.engine.turns import Turns
from sellsword.support.tensors import read_tensors
from sellsword_training import evaluate
from sellsword_training.recipes.recipe import Recipe, parse_stored
from sellsword_training.recipes.request import shipped_recipe
from tests.agents.pin import PINS, SHIPPED
from tests.helpers import ROOT

RECIPES = {"ppo-v0": "reference", "ppo-v1": "ppo-v1", "ppo-v2": "ppo-v2"}

each_file = pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)


def test_each_game_has_one_and_the_plain_name_is_the_newest(name):
    assert load_agent("ppo", game=name).name == "ppo-v2"


@pytest.mark.parametrize(
    "file", [file for file in SHIPPED if ".ppo-" in file.name], ids=lambda file: file.stem
)
def test_it_is_small_and_its_hash_and_recipe_are_the_published_ones(file):
    _, header, sha256 = read_tensors(file, "checkpoint", limit=4_000_000)
    assert sha256 in (ROOT / "checkpoints" / "README.md").read_text("utf-8")
    stored = parse_stored(header["config"], "config")
    published = f"{header['game']}-{RECIPES[file.stem.partition('.')[2]]}"
    recipe = Recipe.parse(shipped_recipe(published), published).pinned(stored)
    assert recipe.differences(stored) == []
    assert header["steps"] >= recipe.total_steps


@each_file
def test_it_gives_the_stored_probabilities_and_values(file):
    game, *name = file.stem.split(".")
    agent, pinned = load_agent(":".join(name), game=game), safetensors.numpy.load_file(PINS / file.name)
    observations = pinned["observations"]
    turns = Turns(agent.spec, None, np.arange(len(observations)), observations, pinned["masks"])
    assert agent.probabilities_batch(turns) == pytest.approx(pinned["probabilities"], abs=1e-4)
    assert agent.network.forward(observations)[1] == pytest.approx(pinned["values"], abs=1e-4)


def test_in_condottiere_v2_has_the_policy_of_v1():
    observations = safetensors.numpy.load_file(PINS / "condottiere.ppo-v1.safetensors")["observations"]
    old, new = (load_agent(name, "condottiere").forward(observations) for name in ("ppo-v1", "ppo-v2"))
    assert np.array_equal(old[0], new[0]) and not np.allclose(old[1], new[1], atol=0.01)


@pytest.mark.parametrize("seats", [2, 5])
def test_it_beats_the_heuristic_at_condottiere(seats):
    result = evaluate("condottiere", "ppo", against="heuristic", games=200, num_players=seats)
    assert result.win_rate_ci[0] > 1.4 * result.par


@pytest.mark.parametrize("rules", ["house", "rulebook"])
def test_it_saves_more_villages_than_the_heuristic(rules):
    own, heuristic = (evaluate("samurai_spirit", who, games=400, rules=rules) for who in ("ppo", "heuristic"))
    assert own.win_rate_ci[0] > heuristic.win_rate_ci[1]
