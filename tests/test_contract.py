"""One contract for all games. It holds the pitfalls that don't depend on the game."""

import warnings
from dataclasses import replace

import gymnasium
import pytest
from stable_baselines3.common.env_checker import check_env

import sellsword
from sellsword.engine.registry import GAMES as REGISTERED
from sellsword.testing import ContractError, check_game
from tests import toy
from tests.helpers import GAMES, GYM_IDS

TABLES = [
    (name, seats, rules)
    for name in GAMES
    for seats in REGISTERED[f"{name}-v0"].options.seats
    for rules in ("house", "rulebook")
]


@pytest.mark.slow
@pytest.mark.parametrize(("game", "seats", "rules"), TABLES)
def test_the_contract_holds_with_pettingzoos_and_gymnasiums_checkers(game, seats, rules):
    check_game(game, games=2, seed=seats, num_players=seats, rules=rules)


@pytest.mark.parametrize(("game", "seats", "rules"), TABLES)
def test_stable_baselines_checker_passes(game, seats, rules):
    with warnings.catch_warnings():
        warnings.filterwarnings("error")
        warnings.filterwarnings("ignore", ".*forfeited.*")
        check_env(gymnasium.make(GYM_IDS[game], num_players=seats, rules=rules).unwrapped)


@pytest.mark.slow
@pytest.mark.parametrize("difficulty", ["easy", "hard", "heroic"])
def test_the_contract_holds_at_each_difficulty_with_spare_tokens(difficulty):
    check_game("samurai_spirit", games=2, num_players=3, difficulty=difficulty, spare_tokens=True)


def test_an_honest_toy_game_passes(monkeypatch):
    monkeypatch.setitem(REGISTERED, "toy-v0", toy.TOY)
    check_game("toy", games=8)


@pytest.mark.parametrize("part", toy.FAULTY)
def test_a_leak_is_caught(part):
    with pytest.raises(ContractError, match="hidden cards leak"):
        check_game(toy.FAULTY[part], games=8)


@pytest.mark.slow
def test_a_resampler_that_returns_the_truth_is_caught():
    with pytest.raises(ContractError, match="resample"):
        check_game(replace(toy.TOY, name="toy_truth", resample=toy.keep_the_truth), games=8)


def test_a_name_that_is_taken_is_refused():
    with pytest.raises(sellsword.InputError, match="already registered"):
        sellsword.register_game(replace(toy.TOY, name="condottiere"))
