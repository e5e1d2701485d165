"""The penalties of the last card in a line."""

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
    defences,
    table,
)

TRIO = "kyuzo gorobei kanbei"
RECYCLE = "6 no-defend+recycle flames"
NO_TALENT = "6 wound+no-talent flames"
LOSE_DEFENCE = "6 lose-defence flames"


def test_only_the_last_card_gives_its_penalty():
    game = table(TRIO, lines=[["3 wound", "1 barricade"]])
    assert (game.wounded, game.barricades) == ([], 4)


def test_a_penalty_applies_on_every_turn_that_its_card_is_last():
    game = table("kyuzo gorobei", lines=[["1 barricade"]]).play("support +1", "pass")
    assert game.barricades == 2


def test_a_defended_card_gives_no_penalty():
    assert table(TRIO, defences=[["1 hat wound flames"]]).wounded == []


def test_a_samurai_who_has_passed_has_no_penalty():
    assert table(TRIO, lines=[[], ["3 wound"]], passed=[1]).play("pass").wounded == []


def test_wound():
    assert table(TRIO, lines=[["3 wound"]]).wounded == [0]


def test_intruder_moves_the_top_raider_unseen():
    game = table(TRIO, [ONE], lines=[["1 hat intruder"]], intruders=[TWO], round=1)
    assert game.intruders == [ONE, TWO]
    assert ONE in game.unseen


def test_a_double_penalty_applies_twice():
    assert table(TRIO, lines=[["6 farm barricade+barricade flames"]]).barricades == 3
    assert table(TRIO, [ONE, TWO], lines=[["6 hat intruder+intruder flames"]]).intruders == [TWO, ONE]


def test_no_defend():
    game = table(TRIO, [TWO], lines=[["1 hat no-defend"]]).play("fight")
    assert game.lines[0] == ["1 hat no-defend", TWO]


def test_no_defend_binds_only_the_owner():
    game = table("heihachi gorobei", [TWO], lines=[["1 hat no-defend"]]).play("fight", "hand left")
    assert game.legal == {"confront", "defend"}


def test_no_support():
    assert table(TRIO, lines=[["1 farm no-support"]]).legal == {"fight", "pass"}


def test_no_talent_stops_own_and_borrowed_talents():
    game = table("katsushiro daisuke kikuchiyo", [ONE], lines=[[NO_TALENT]], token_at=[0, 0, 0])
    assert game.play("suffer wound first", "fight").legal == {"confront", "defend"}
    assert game.play("defend").decision == (1, "action")


def test_no_talent_leaves_the_kiai():
    game = table("heihachi gorobei", [TWO], lines=[[NO_TALENT]], barricades=1)
    assert game.play("suffer no-talent first", "fight", "confront").decision == (0, "add barricade")


def test_no_talent_binds_only_the_owner():
    game = table("daisuke kyuzo", [TWO], lines=[[NO_TALENT], [TWO_HAT]])
    game.play("suffer no-talent first", "fight", "confront", "lift +0", "give +1")
    assert game.legal == {"confront", "defend", "discard"}


@pytest.mark.parametrize(("card", "neighbour"), [("3 hat left", 1), ("4 doll right", 2)])
def test_left_and_right_make_that_neighbour_confront_with_no_talent(card, neighbour):
    game = table("kyuzo heihachi katsushiro", [TWO], lines=[[card]])
    assert (game.lines[neighbour], game.decision) == ([TWO], (0, "action"))


@pytest.mark.parametrize("card", ["3 hat left", "4 doll right"])
def test_with_two_seats_both_neighbours_are_the_partner(card):
    assert table("kyuzo gorobei", [TWO], lines=[[card]]).lines[1] == [TWO]


@pytest.mark.parametrize(("card", "neighbour"), [("3 hat left", 1), ("4 doll right", 2)])
def test_left_or_right_at_a_neighbour_who_has_passed_is_a_wound(card, neighbour):
    game = table(TRIO, lines=[[card]], passed=[neighbour])
    assert (game.wounded, game.raiders) == ([0], RESERVE)


def test_must_pass():
    assert table(TRIO, lines=[["6 doll must-pass flames"]]).passed == [0]


def test_recycle_shuffles_a_random_discard_into_the_stack():
    returned, tops = set(), set()
    for rng in range(30):
        game = table(TRIO, lines=[[RECYCLE]], discards=[ONE, TWO], rng=rng).play("suffer recycle first")
        (card,) = {ONE, TWO} - set(game.discards)
        assert sorted(game.raiders) == sorted([card, *RESERVE])
        returned.add(card)
        tops.add(game.raiders[0])
    assert tops >= returned == {ONE, TWO}


def test_recycle_with_no_discards_is_a_wound():
    assert table(TRIO, lines=[[RECYCLE]]).play("suffer recycle first").wounded == [0]


def test_lose_defence_discards_a_defended_card_of_his_choice():
    game = table(TRIO, lines=[[LOSE_DEFENCE]], defences=[[ONE_HAT, TWO]])
    assert game.legal == {"lose hat", "lose doll"}
    game.play("lose doll")
    assert (game.defences[0], game.discards, game.wounded) == ([ONE_HAT], [TWO], [])


def test_lose_defence_with_no_defended_card_is_a_wound():
    assert table(TRIO, lines=[[LOSE_DEFENCE]]).wounded == [0]


def test_he_chooses_the_order_of_two_different_penalties():
    game = table(TRIO, lines=[["6 no-support+wound flames"]])
    assert game.legal == {"suffer no-support first", "suffer wound first"}
    game.play("suffer wound first")
    assert (game.wounded, game.legal) == ([0], {"fight", "pass"})


def test_a_kiai_comes_between_two_penalties_and_the_second_applies_though_the_card_has_left():
    game = table("kikuchiyo gorobei", lines=[[FOUR, THREE, "6 no-support+wound flames"]], wounded=[0])
    assert (game.play("suffer wound first").decision, game.restrictions) == ((0, "strike"), [])
    game.play("strike +0", "decline")
    assert (game.lines[0], game.legal) == ([THREE], {"fight", "pass"})


def test_the_second_penalty_does_not_apply_once_the_round_has_ended():
    game = table(
        "gorobei kyuzo",
        raiders=[ONE],
        lines=[[FOUR_HAT, TWO, "6 no-support+wound flames"], [THREE_HAT]],
        defences=defences("hat farm doll", "hat farm doll"),
        wounded=[0],
    )
    game.play("suffer wound first", "discard raiders")
    assert (game.game.returns, game.restrictions) == ([1, 1], [])
