import json
import pickle

import numpy as np
import pytest

import sellsword
from sellsword import InputError
from tests.helpers import played, run_python


def test_an_action_is_a_number_or_a_name_in_any_case(name):
    by_number, by_name = sellsword.new_game(name, 0), sellsword.new_game(name, 0)
    action = by_number.legal_actions()[0]
    by_number.apply(np.int8(action))
    by_name.apply(by_name.action_name(action).upper())
    assert by_number.position() == by_name.position()


@pytest.mark.parametrize(
    ("action", "complaint"),
    [
        (1.0, "not the float 1.0"),
        (True, "bool"),
        (-1, "from 0 to"),
        (999, "not 999"),
        ("pas", "unknown action 'pas'"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(name, action, complaint):
    game = played(name, 3)
    before = game.position()
    with pytest.raises(InputError, match=complaint):
        game.apply(action)
    assert game.position() == before


def test_an_illegal_action_lists_the_legal_ones(name):
    game = sellsword.new_game(name, 0)
    with pytest.raises(ValueError, match=f"illegal.*Legal: '{game.action_name(game.legal_actions()[0])}'"):
        game.apply(len(game.spec.actions) - 1)


def test_nothing_can_be_played_after_the_end(name):
    game = played(name, 10**4)
    assert (game.current_seat, game.legal_actions()) == (None, [])
    for call in (game.turn, lambda: game.apply("pass")):
        with pytest.raises(InputError, match="game is over"):
            call()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"num_players": 7}, "from 2 to 6, not 7"),
        ({"num_player": 3}, "Did you mean 'num_players'"),
        ({"rules": "home"}, "house, rulebook"),
        ({"seed": -1}, "seed must be from 0"),
        ({"max_steps": 0}, "max_steps: must be from 1"),
    ],
)
def test_bad_options_say_what_would_be_valid(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        sellsword.new_game("condottiere", **arguments)


def test_a_turn_holds_nothing_that_is_hidden(name):
    game = played(name, 12)
    other = game.resample(game.current_seat, seed=5)
    assert other.position() != game.position()
    assert pickle.loads(pickle.dumps(game.turn()))._sample.position() == other.turn()._sample.position()


def test_resampling_varies_the_hidden_cards_and_the_draws_to_come(name):
    game = played(name, 12)
    samples = [game.turn().sample_state(seed).position() for seed in range(10)]
    pile = "draw_pile" if name == "condottiere" else "raiders"
    assert len({tuple(sample[pile]) for sample in samples}) == 10
    assert len({sample["rng"] for sample in [*samples, game.position()]}) == 11


def test_a_record_replays_from_a_seed_a_position_or_a_resampled_game(name):
    dealt = played(name, 6)
    for game in (dealt.clone(), sellsword.from_position(dealt.position()), dealt.resample(0, seed=1)):
        game.apply(game.legal_actions()[0])
        assert sellsword.from_record(json.loads(json.dumps(game.record()))).position() == game.position()


def test_a_forfeit_is_recorded(name):
    game = played(name, 4)
    game.forfeit()
    assert game.result["forfeited"]
    assert (
        sellsword.from_record(game.record()).result
        == sellsword.from_position(game.position()).result
        == game.result
    )


@pytest.mark.parametrize(("change", "complaint"), [({"format": 3}, "upgrade"), ({"version": 1}, "-v1")])
def test_files_of_a_later_release_are_refused_by_name(name, change, complaint):
    game = played(name, 2)
    for read, data in ((sellsword.from_record, game.record()), (sellsword.from_position, game.position())):
        with pytest.raises(InputError, match=complaint):
            read({**data, "new field": 1, **change} if "format" in change else {**data, **change})


def test_one_observation_shape_serves_every_table(name):
    seats = sellsword.new_game(name).spec.options.seats
    assert len({sellsword.new_game(name, 0, num_players=count).observation(0).shape for count in seats}) == 1


@pytest.mark.slow
def test_importing_sellsword_loads_no_heavy_extras():
    code = "import sys, sellsword; print([name for name in ('torch', 'PIL', 'matplotlib') if name in sys.modules])"
    assert run_python("-c", code) == "[]"


def test_an_unknown_name_gets_the_legal_moves_and_no_others(name):
    game = played(name, 1)
    legal = [game.action_name(action) for action in game.legal_actions()]
    with pytest.raises(InputError, match="unknown action") as error:
        game.apply(f"{legal[0]}x")
    assert f"Did you mean {legal[0]!r}" in str(error.value)
    assert str(error.value).partition("Valid: ")[2].split(", ") == legal
