"""Fight, Support and Pass, support tokens, and going over."""

import pytest

from tests.samurai_spirit.tables import FOUR, FOUR_HAT, ONE, ONE_HAT, THREE, THREE_HAT, TWO, TWO_HAT, table

TRIO = "gorobei kanbei kyuzo"
OVER_NINE = [FOUR, FOUR_HAT, THREE]


def test_a_samurai_fights_supports_another_or_passes():
    assert table(TRIO).legal == {"fight", "support +1", "support +2", "pass"}


def test_turns_go_clockwise_among_those_who_have_not_passed():
    assert table(TRIO).play("pass").decision == (1, "action")
    assert table(TRIO, seat=2, passed=[0]).play("support +2").decision == (1, "action")


def test_a_confronted_card_becomes_the_last_of_the_line():
    game = table(TRIO, [TWO], lines=[[ONE]]).play("fight", "confront")
    assert game.lines[0] == [ONE, TWO]


def test_a_defended_card_adds_nothing_to_the_line():
    game = table(TRIO, [TWO]).play("fight", "defend")
    assert (game.lines[0], game.defences[0]) == ([], [TWO])


@pytest.mark.parametrize("card", ["3 wound", TWO])
def test_defending_needs_a_symbol_whose_slot_is_empty(card):
    game = table(TRIO, [card], defences=[[ONE]]).play("fight")
    assert (game.lines[0], game.decision) == ([card], (1, "action"))


def test_a_decision_with_one_legal_action_is_taken_by_the_rules():
    assert table(TRIO, ["3 wound"]).play("fight").steps == 1


def test_support_gives_the_token_and_lets_the_top_raider_in():
    game = table(TRIO, [ONE], intruders=[TWO]).play("support +2")
    assert (game.token_at, game.intruders) == ([2, 1, 2], [ONE, TWO])


def test_support_needs_the_token_at_home():
    assert table(TRIO, token_at=[2, 1, 2]).legal == {"fight", "pass"}


def test_a_samurai_who_has_passed_cannot_be_supported():
    assert table(TRIO, passed=[1]).legal == {"fight", "support +2", "pass"}


def test_a_lender_keeps_his_own_talent():
    game = table("heihachi kanbei kyuzo", [TWO], token_at=[2, 1, 2]).play("fight")
    assert "hand left" in game.legal


def test_several_borrowed_tokens_all_give_their_talents():
    game = table("gorobei heihachi katsushiro", [TWO], token_at=[0, 0, 0]).play("fight")
    assert game.legal == {"confront", "defend", "hand left", "hand right", "redraw"}


def test_borrowed_tokens_go_home_at_the_end_of_the_turn_used_or_not():
    assert table(TRIO, token_at=[0, 0, 1]).play("pass").token_at == [0, 1, 1]


def test_a_token_stays_valid_if_its_owner_passes():
    game = table("gorobei katsushiro", [TWO], seat=1, token_at=[0, 0]).play("pass", "fight")
    assert "redraw" in game.legal


def test_a_token_that_comes_during_the_turn_does_nothing_and_goes_home():
    game = table("kyuzo kikuchiyo gorobei", [FOUR], lines=[[TWO, THREE]])
    game.play("fight", "confront", "lend +1", "give +0")
    assert (game.decision, game.token_at) == ((1, "action"), [0, 1, 2])


def test_spare_tokens_are_spent_before_the_penalty():
    game = table("kyuzo daisuke", lines=[["3 wound"]], spare_tokens=True).play("spend kanbei", "decline")
    assert game.legal == {"ignore penalty", "suffer penalty"}


def test_several_spare_tokens_may_be_spent_but_each_once_in_a_game():
    game = table(TRIO, spare_tokens=True).play("spend heihachi", "spend daisuke", "decline", "pass")
    assert game.legal == {"spend kikuchiyo", "spend katsushiro", "decline"}


def test_a_spare_token_works_for_one_turn():
    game = table("gorobei kanbei", [ONE, TWO_HAT], passed=[1], spare=["katsushiro"], spare_tokens=True)
    assert "redraw" in game.play("spend katsushiro", "fight").legal
    assert "redraw" not in game.play("defend", "fight").legal


def test_going_over_costs_a_barricade():
    game = table(TRIO, [THREE], lines=[[FOUR, FOUR_HAT]]).play("fight", "confront")
    assert (game.barricades, game.passed) == (4, [])


def test_going_over_with_no_barricade_left_costs_a_farm():
    game = table(TRIO, [THREE], lines=[[FOUR, FOUR_HAT]], barricades=0).play("fight", "confront")
    assert len(game.farms) == 5


def test_further_cards_on_a_line_that_is_over_cost_nothing():
    game = table("heihachi kanbei kyuzo", [TWO], lines=[[], [], OVER_NINE])
    game.play("fight", "hand right", "confront")
    assert (game.lines[2], game.barricades) == ([*OVER_NINE, TWO], 5)


def test_a_samurai_who_is_over_must_pass():
    game = table(TRIO, lines=[OVER_NINE])
    assert (game.passed, game.decision) == ([0], (1, "action"))


def test_a_samurai_who_is_over_suffers_his_penalty_first_and_transforming_can_save_him():
    game = table(TRIO, lines=[[FOUR, FOUR_HAT, "3 wound"]], wounded=[0])
    assert game.decision == (0, "action")
    assert "fight" in game.legal


def test_losing_a_card_can_save_a_samurai_who_is_over():
    game = table("kikuchiyo kanbei", [FOUR], lines=[[THREE, THREE_HAT], [FOUR_HAT, ONE_HAT, TWO, "4 wound"]])
    game.play("fight", "confront", "strike +1", "decline")
    assert (game.decision, game.passed) == ((1, "action"), [])
