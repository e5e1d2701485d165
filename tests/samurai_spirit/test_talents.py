"""The seven talents."""

import pytest

from tests.samurai_spirit.tables import (
    FOUR,
    FOUR_HAT,
    ONE,
    ONE_HAT,
    RESERVE,
    THREE,
    THREE_HAT,
    TWO,
    TWO_HAT,
    table,
)

PLAIN = {"confront", "defend"}


@pytest.mark.parametrize(("name", "card", "other"), [("heihachi", TWO, ONE), ("daisuke", ONE, TWO)])
def test_heihachi_hands_even_cards_and_daisuke_odd_ones(name, card, other):
    trio = f"{name} gorobei kanbei"
    assert table(trio, [other]).play("fight").legal == PLAIN
    assert table(trio, [card]).play("fight", "hand left", "confront").lines == [[], [card], []]
    assert table(trio, [card]).play("fight", "hand right", "defend").defences == [[], [], [card]]


def test_whoever_receives_a_card_decides_and_the_turn_order_is_unchanged():
    game = table("heihachi gorobei kanbei", [TWO]).play("fight", "hand right")
    assert game.decision == (2, "card")
    assert game.play("defend").decision == (1, "action")


def test_a_card_is_not_handed_to_a_neighbour_who_has_passed_and_seats_never_close_up():
    game = table("heihachi gorobei kanbei kyuzo", [TWO], passed=[1]).play("fight")
    assert game.legal == {*PLAIN, "hand right"}


def test_a_handed_card_may_be_handed_on_but_not_to_one_who_has_held_it():
    game = table("gorobei heihachi kanbei", [TWO], token_at=[0, 0, 2]).play("fight", "hand left")
    assert game.legal == {*PLAIN, "hand left"}
    assert game.play("hand left").decision == (2, "card")


def test_the_receiver_of_a_card_has_his_own_talent_only():
    game = table("heihachi katsushiro kyuzo", [TWO], lines=[[], [TWO_HAT]], token_at=[0, 1, 1])
    assert game.play("fight", "hand left").legal == {*PLAIN, "redraw"}


@pytest.mark.parametrize(
    ("name", "card", "other"), [("gorobei", "4 wound", "3 wound"), ("kanbei", "3 wound", "4 wound")]
)
def test_gorobei_may_ignore_the_penalties_of_even_cards_and_kanbei_of_odd_ones(name, card, other):
    assert table(f"{name} kyuzo", lines=[[card]]).play("ignore penalty").wounded == []
    assert table(f"{name} kyuzo", lines=[[card]]).play("suffer penalty").wounded == [0]
    assert table(f"{name} kyuzo", lines=[[other]]).wounded == [0]


def test_the_whole_card_is_ignored_the_no_talent_penalty_too():
    game = table("gorobei kyuzo", lines=[["6 wound+no-talent flames"]]).play("ignore penalty")
    assert (game.wounded, game.restrictions) == ([], [])


def test_kyuzo_may_discard_a_card_whose_value_is_in_his_line():
    game = table("kyuzo gorobei", [TWO], lines=[[TWO_HAT, ONE]]).play("fight", "discard")
    assert (game.lines[0], game.discards) == ([TWO_HAT, ONE], [TWO])


def test_kyuzos_defended_cards_are_not_in_his_line():
    assert table("kyuzo gorobei", [TWO], lines=[[ONE]], defences=[[TWO_HAT]]).play("fight").legal == PLAIN


def test_kyuzo_may_discard_a_card_that_he_is_handed():
    game = table("heihachi kyuzo", [TWO], lines=[[], [TWO_HAT]]).play("fight", "hand left")
    assert game.legal == {*PLAIN, "discard"}


def test_kikuchiyo_may_fight_a_second_time_but_not_a_third():
    game = table("kikuchiyo gorobei", [ONE, TWO]).play("fight", "confront")
    assert (game.decision, game.legal) == ((0, "second fight"), {"fight", "decline"})
    game.play("fight", "confront")
    assert (game.lines[0], game.decision) == ([ONE, TWO], (1, "action"))


def test_the_second_fight_waits_for_the_kiai_of_the_first():
    game = table("kikuchiyo gorobei", [FOUR], lines=[[THREE, THREE_HAT]]).play("fight", "confront")
    assert game.decision == (0, "strike")
    assert game.play("decline").decision == (0, "second fight")


def test_there_is_no_second_fight_for_one_who_is_over():
    game = table("kikuchiyo gorobei", [THREE], lines=[[FOUR, FOUR_HAT]]).play("fight", "confront")
    assert game.decision == (1, "action")


def test_there_is_no_second_fight_in_the_turn_of_another():
    game = table("heihachi gorobei kikuchiyo", [TWO]).play("fight", "hand right", "confront")
    assert game.decision == (1, "action")


def test_a_talent_works_on_every_draw():
    game = table("kikuchiyo heihachi", [TWO, FOUR], token_at=[0, 0])
    game.play("fight", "hand left", "confront", "fight", "hand left", "confront")
    assert game.lines == [[], [TWO, FOUR]]


def test_katsushiro_may_put_his_card_under_the_stack_and_draw_another():
    game = table("katsushiro gorobei", [ONE, TWO]).play("fight", "redraw")
    assert (game.card, game.raiders) == (TWO, [*RESERVE, ONE])


def test_katsushiros_replacement_allows_no_talent():
    game = table("katsushiro daisuke kyuzo", [TWO, ONE], lines=[[ONE_HAT]], token_at=[0, 0, 0])
    assert game.play("fight", "redraw").legal == PLAIN


def test_katsushiros_talent_needs_a_card_in_the_stack():
    assert table("katsushiro gorobei", raiders=[ONE]).play("fight").legal == PLAIN
