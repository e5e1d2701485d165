"""Seeded floors under the built-in agents. The measured figures are in docs/reference/strength.md."""

import numpy as np
import pytest

import sellsword
from sellsword.engine.turns import Turns
from sellsword_training import evaluate
from tests.helpers import played
from tests.toy import TOY


@pytest.mark.parametrize(("seats", "floor"), [(2, 0.97), (4, 0.60)])
def test_the_condottiere_heuristic_beats_random(seats, floor):
    assert evaluate("condottiere", "heuristic", "random", games=2000, num_players=seats).win_rate >= floor


def test_the_heuristic_team_wins_often():
    assert evaluate("samurai_spirit", "heuristic", games=4000).win_rate >= 0.45


def test_the_heuristic_team_uses_every_talent_and_power(rng):
    batch = sellsword.Batch(
        "samurai_spirit", 1024, seed=0, num_players=5, spare_tokens=True, difficulty="easy"
    )
    heuristic, used = sellsword.load_agent("heuristic"), set()
    for _ in range(300):
        actions = heuristic.act_batch(batch.turns(), rng)
        used |= {batch.spec.actions[action].split(" +")[0] for action in np.unique(actions)}
        batch.step(actions)
    talents = {"hand left", "hand right", "ignore penalty", "discard", "redraw", "support", "spend kyuzo"}
    powers = {
        "add barricade",
        "heal",
        "lift",
        "give",
        "discard raiders",
        "discard intruders",
        "lend",
        "strike",
    }
    assert talents | powers | {"reveal raiders", "sink card 2"} <= used


def test_the_heuristic_takes_a_second_fight():
    games = [played("samurai_spirit", 60, seed, samurai=["kikuchiyo", "kanbei"]) for seed in range(3)]
    turns = [[move for move in game.history if move.action == "fight"] for game in games]
    assert any(fights[place].seat == fights[place + 1].seat == 0 for fights in turns for place in range(3))


@pytest.mark.slow
def test_search_beats_the_heuristic():
    assert evaluate("condottiere", "search:60", games=120, num_players=2).win_rate_ci[0] > 0.5


def test_search_finds_the_best_guess_in_a_game_without_a_heuristic(rng):
    search = sellsword.load_agent("search:400")
    games = [sellsword.new_game(TOY, seed) for seed in range(100)]
    guesses = {int(game.observation(0).argmax()): search.act(game.turn(), rng) for game in games}
    assert (guesses[0], guesses[1], guesses[8], guesses[9]) == (0, 0, 1, 1)


def test_one_long_search_comes_back_to_python_often_enough_for_ctrl_c(rng, monkeypatch):
    run, calls = Turns.run, []

    def interrupt_the_third(*arguments):
        calls.append(run(*arguments))
        if len(calls) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Turns, "run", interrupt_the_third)
    with pytest.raises(KeyboardInterrupt):
        sellsword.load_agent("search:1e7").act(sellsword.new_game("condottiere", 0).turn(), rng)
    assert calls == [False] * 3
