"""The course of a battle."""

import pytest

import sellsword
from tests.condottiere.tables import by_seat, choosing, decision, field, legal, play, table


def test_the_token_holder_may_attack_any_unowned_region_without_the_pope():
    game = choosing("1 / 1", regions="torino / lucca", pope="siena")
    every = {action for action in game.spec.actions if action.startswith("attack")}
    assert every - legal(game) == {"attack torino", "attack lucca", "attack siena"}


def test_the_token_holder_acts_first():
    game = play(choosing("1 / 1 / 1", token=2, seat=2), "attack parma")
    assert (field(game, "battle"), decision(game)) == ("parma", ("play", 2))


def test_a_token_holder_without_cards_still_chooses_the_battle():
    game = choosing("/ 1 / 1")
    assert decision(game) == ("attack", 0)
    assert decision(play(game, "attack parma")) == ("play", 1)


def test_a_turn_is_one_card_or_a_pass():
    assert legal(table("5 5 drummer / 1")) == {"play mercenary 5", "play drummer", "pass"}


def test_a_card_that_is_not_in_the_hand_is_refused():
    with pytest.raises(sellsword.InputError, match="illegal"):
        table("5 / heroine").apply("play heroine")


def test_turns_go_by_rising_seat_number():
    game = play(table("1 1 / 1 1 / 1 1", seat=1), *["play mercenary 1"] * 4)
    assert [move.seat for move in game.history] == [1, 2, 0, 1]


def test_a_pass_lasts_for_the_battle():
    game = play(table("1 1 / 1 1 / 1 1"), "pass", "play mercenary 1", "play mercenary 1")
    assert (field(game, "passed"), decision(game)) == ([0], ("play", 1))


def test_a_passed_line_can_still_win():
    game = play(table("1 / 2 2", lines="5 /"), "pass", "play mercenary 2", "pass")
    assert field(game, "regions") == by_seat("roma /")


def test_an_empty_hand_passes_by_itself():
    game = play(table("1 1 / / 1"), "play mercenary 1")
    assert (field(game, "passed"), decision(game), game.steps) == ([1], ("play", 2), 1)


def test_the_last_seat_left_goes_on_one_card_at_a_time_until_it_passes():
    game = play(table("1 2 3 / 1", passed=[1]), "play mercenary 1", "play mercenary 2")
    assert decision(game) == ("play", 0)
    assert field(play(game, "pass"), "battle") is None


def test_a_scarecrow_played_as_the_last_card_can_keep_a_seat_in_the_battle():
    game = play(table("scarecrow / 1", lines="5 /", passed=[1]), "play scarecrow", "take back mercenary 5")
    assert legal(game) == {"play mercenary 5", "pass"}


def test_seats_that_always_pass_are_stopped_after_2000_decisions_with_no_reward():
    game = sellsword.new_game("condottiere", seed=0, num_players=2)
    while not game.is_over:
        game.apply(min(legal(game) & {"pass", "keep hand", "attack roma"}))
    assert (game.steps, game.result["truncated"], game.result["winners"]) == (2000, True, [])
    assert game.returns == [0, 0]


def test_a_win_on_the_last_allowed_step_is_a_win():
    game = table("surrender / 1", lines="1 /", regions="siena napoli spoleto /", max_steps=1)
    result = play(game, "play surrender").result
    assert (result["truncated"], result["winners"]) == (False, [0])
