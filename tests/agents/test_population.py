"""`population-v0`: its names, and that its agents are independent, as the model card says."""

import itertools

import gymnasium
import numpy as np
import pytest

from sellsword import Batch, InputError, load_agent, new_game
from sellsword.agents.names import parse
from sellsword.support.files import read_toml
from sellsword.support.tensors import read_tensors
from sellsword_training import evaluate
from sellsword_training.recipes.recipe import Recipe, parse_stored
from tests.helpers import GYM_IDS, OTHERS, ROOT, run_python
from tests.toy import TOY

NAMES = [f"population-v0:{number}" for number in range(6)]


def test_it_is_a_pool_of_six_and_each_has_a_name(name):
    for form in ("population-v0", "population", load_agent("population-v0", name)):
        pool = load_agent(form, name, greedy=True)
        assert pool.name == "population-v0" and [one.name for one in pool.parts()] == NAMES
        assert all(one.greedy for one in pool.parts())
    assert (
        load_agent("population:3", name).identity() == load_agent("population-v0", name).parts()[3].identity()
    )
    assert load_agent("pool:population-v0:1@3,ppo", name).shares == [0.75, 0.25]
    assert load_agent("population-v0:2+lookahead:30", name).name == "population-v0:2+lookahead-v1:30"
    env = gymnasium.make(GYM_IDS[name], **{OTHERS[name]: "population-v0"})
    assert env.reset(seed=0)[1]["players"].max() > 0 and env.unwrapped.player_names == ["learner", *NAMES]


@pytest.mark.parametrize(
    ("agent", "game", "complaint"),
    [
        ("population-v0:6", "condottiere", "from 0 to 5"),
        ("population-v0:x", "condottiere", "number of an agent"),
        ("population-v0", None, "say which game"),
        ("population-v0:1", TOY, "has no agent population-v0:1"),
        ("population-v0+lookahead", "condottiere", "lookahead"),
    ],
)
def test_a_wrong_name_is_refused(agent, game, complaint):
    with pytest.raises(InputError, match=complaint):
        load_agent(agent, game)


def test_each_was_trained_alone_from_its_own_seed_by_its_published_recipe(name):
    files, card = sorted(ROOT.glob(f"checkpoints/{name}.population-v0.*")), ROOT / "checkpoints" / "README.md"
    assert len(files) == 6 and sum(file.stat().st_size for file in files) < 4_000_000
    seeds = set()
    for number, file in enumerate(files):
        _, header, sha256 = read_tensors(file, "checkpoint", limit=4_000_000)
        stored, published = (
            parse_stored(header["config"], "config"),
            f"configs/population-v0/{name}-{number}.toml",
        )
        assert (
            Recipe.parse(read_toml(ROOT / published, "recipe"), published).pinned(stored).differences(stored)
            == []
        )
        assert header["steps"] >= stored.total_steps and sha256 in card.read_text("utf-8")
        assert not (stored.teacher or stored.start_from or stored.named_opponents)
        seeds.add(stored.seed)
    assert len(seeds) == 6


def test_no_shipped_recipe_trains_with_it():
    for file in ROOT.glob("configs/**/*.toml"):
        recipe = read_toml(file, "recipe")
        names = [*recipe.get("opponents", ()), recipe.get("teacher", ""), recipe.get("start_from", "")]
        assert not any("population" in str(parse(one)) for one in names), file


def test_they_play_differently(name):
    batch, rng, members = (
        Batch(name, 256, 0),
        np.random.default_rng(0),
        load_agent("population", name, True).parts(),
    )
    for _ in range(40):
        batch.step(load_agent("heuristic").act_batch(batch.turns(), rng))
    choices = [member.act_batch(batch.turns(), rng) for member in members]
    assert min((a != b).mean() for a, b in itertools.combinations(choices, 2)) > 0.03


@pytest.mark.parametrize("member", NAMES)
def test_each_plays_the_smallest_and_the_largest_table(name, member):
    spec = new_game(name).spec
    for seats in (2, spec.max_players):
        others = {} if spec.cooperative else {"against": "random"}
        result = evaluate(name, member, games=60, num_players=seats, **others)
        assert result.win_rate > (1.5 * result.par if result.par else 0.2)


def test_they_need_no_torch():
    program = "import sys, sellsword; sellsword.load_agent('population-v0', 'condottiere')"
    assert run_python("-c", f"{program}; print('torch' in sys.modules)") == "False"
