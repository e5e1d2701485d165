from collections import Counter

import numpy as np
import pytest

import sellsword
from sellsword import InputError, load_agent
from tests.helpers import first_legal, played


class Passer:
    def act(self, turn, rng):
        return turn.legal_actions()[-1]


def test_every_form_of_agent_plays_a_legal_action(name, checkpoint, rng):
    forms = [
        *("random", "heuristic", "heuristic-v0", "search:20", "Random"),
        *(checkpoint, str(checkpoint), checkpoint.parent),
        *(first_legal, "tests.helpers:first_legal", Passer(), Passer),
    ]
    game = played(name, 5)
    for form in forms:
        assert load_agent(form, game=name).act(game.turn(), rng) in game.legal_actions()


@pytest.mark.parametrize("form", ["random", "heuristic", "checkpoint", first_legal])
def test_probabilities_come_by_name_and_match_what_is_played(name, form, checkpoint, rng):
    agent, turn = load_agent(checkpoint if form == "checkpoint" else form), played(name, 2).turn()
    chances = agent.probabilities(turn)
    assert list(chances) == [turn.action_name(action) for action in turn.legal_actions()]
    drawn = Counter(turn.action_name(agent.act(turn, rng)) for _ in range(2000))
    assert {action: drawn[action] / 2000 for action in chances} == pytest.approx(chances, abs=0.04)


def test_a_greedy_network_takes_its_likeliest_action(name, checkpoint, rng):
    turn = played(name, 2).turn()
    chances = load_agent(checkpoint).probabilities(turn)
    greedy = load_agent(checkpoint, greedy=True)
    assert {turn.action_name(greedy.act(turn, rng)) for _ in range(20)} == {max(chances, key=chances.get)}


@pytest.mark.parametrize(
    ("form", "complaint"),
    [
        ("heurstic", "Did you mean 'heuristic'"),
        ("search:many", "must be an integer"),
        ("search:0", "from 1 to"),
        ("runs/nowhere", "no checkpoint or run folder"),
        ("no_such_module:agent", "can't import no_such_module"),
        ("tests.helpers:first_legl", "Did you mean 'first_legal'"),
        ("ppo:Mine", "can't import ppo"),
        (3, "is no agent"),
    ],
)
def test_an_unknown_agent_is_refused_with_what_would_be_valid(form, complaint):
    with pytest.raises(InputError, match=complaint):
        load_agent(form, game="condottiere")


def test_a_seat_that_is_waiting_cannot_act(name):
    game = sellsword.new_game(name, 0)
    with pytest.raises(InputError, match="not to act"):
        load_agent("random").act(game.turn((game.current_seat + 1) % 4), np.random.default_rng(0))
