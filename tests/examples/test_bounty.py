"""A user's own game gets everything that the shipped ones have, with no other code."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest

import sellsword
import sellsword_training
from sellsword.engine.registry import find_game
from tests.helpers import run_python

ROOT = Path(__file__).parents[2]
GAME = f"{ROOT / 'examples' / 'bounty.py'}:bounty"


@pytest.fixture(autouse=True)
def registered():
    find_game(GAME)


def command(*words):
    """In a new process, which has never heard of the game."""
    line = [sys.executable, "-m", "sellsword_training.cli", *map(str, words)]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_it_keeps_the_contract():
    sellsword.testing.check_game(GAME)


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_highest_bid_that_is_not_cancelled_earns_the_bounty(seats):
    rng = np.random.default_rng(0)
    for seed in range(30):
        game = sellsword.new_game("bounty", seed, num_players=seats)
        bounty = round(game.view(0)["bounty"] * 8)
        for _ in range(seats):
            game.apply(rng.choice(game.legal_actions()))
        bids = [int(move.action.removeprefix("bid ")) for move in sorted(game.history)]
        best = max((bid for bid in bids if bids.count(bid) == 1), default=None)
        gold = [round(share * 48) for share in game.view(0)["gold"][:seats]]
        assert gold == [bounty if bid == best else 0 for bid in bids]
        assert game.current_seat == game.history[-1].seat


def test_both_adapters_and_the_batch_know_it_by_name():
    table = pettingzoo.make("aec", "sellsword/bounty-v0", num_players=3)
    table.reset(seed=5)
    batch = sellsword.Batch("bounty", 2, num_players=3)
    batch.reset([5, 6])
    assert np.array_equal(batch.observations[0], table.last()[0]["observation"])

    single = gymnasium.make("sellsword/Bounty-v0")
    assert single.reset(seed=0)[0] in single.observation_space
    vector = gymnasium.make_vec("sellsword/Bounty-v0", num_envs=8)
    assert vector.reset(seed=0)[0] in vector.observation_space


def test_search_beats_random():
    result = sellsword_training.evaluate(GAME, "search:100", games=400, num_players=2)
    assert result.others[0].name == "random"
    assert result.win_rate_ci[0] > result.par


@pytest.mark.slow
def test_the_commands_train_it_and_its_checkpoint_loads(tmp_path):
    said = command("train", "examples/bounty.toml", "--out", tmp_path, "--set=device=cpu", "--set=threads=1")
    assert run_python("-c", f"{said.splitlines()[-1].strip()}; print(env.spec.id)") == "sellsword/Bounty-v0"
    result = json.loads(command("eval", "examples/bounty.py:bounty", tmp_path, "--players", 2, "--json"))
    assert result["win_rate_ci"][0] > result["par"]

    agent = sellsword.load_agent(tmp_path / "agent.safetensors")
    assert sellsword_training.evaluate(GAME, agent, num_players=2).win_rate == result["win_rate"]
