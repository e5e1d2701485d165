"""Between battles: the region, the token, hand discards and the refill."""

from collections import Counter

import pytest

from tests.condottiere.tables import (
    by_seat,
    cards,
    decision,
    field,
    hand_sizes,
    keeping,
    legal,
    play,
    scored,
)
from tests.oracle.condottiere import DECK


def test_the_sole_strongest_line_takes_the_region():
    assert field(scored("5 / 6 / 5"), "regions") == by_seat("/ roma /")


@pytest.mark.parametrize("lines", ["6 / 6 / 5", "/ /"])
def test_a_tie_leaves_the_region_free(lines):
    assert field(scored(lines), "regions") == [[], [], []]


@pytest.mark.parametrize(
    ("lines", "holder", "next_holder"),
    [
        pytest.param("10 / courtesan courtesan / courtesan", 0, 1, id="most courtesans"),
        pytest.param("5 / 5 / courtesan", 0, 2, id="most courtesans, after a tie"),
        pytest.param("1 / 2 / 3", 0, 2, id="else the winner"),
        pytest.param("courtesan / courtesan / 3", 0, 2, id="the winner, when courtesans tie"),
        pytest.param("5 / / 5", 0, 1, id="else the next seat"),
        pytest.param("/ courtesan / courtesan", 2, 0, id="the next seat, when all ties"),
    ],
)
def test_who_takes_the_token(lines, holder, next_holder):
    assert field(scored(lines, token=holder), "token") == next_holder


def test_all_lines_are_discarded():
    game = scored("5 heroine drummer / courtesan spring")
    assert field(game, "lines") == [[], []]
    assert field(game, "discards") == cards("5 heroine courtesan drummer spring")


def test_the_pope_stays_after_a_battle():
    assert field(scored("5 /", pope="siena"), "pope") == "siena"


def test_each_seat_with_cards_is_asked_to_discard_clockwise_from_the_new_token_holder():
    game = play(scored("/ / 5 /", hands="1 / 1 / 1 /"), *["keep hand"] * 3)
    assert [move.seat for move in game.history[-3:]] == [2, 0, 1]
    assert decision(game) == ("attack", 2)


def test_a_hand_without_mercenaries_may_be_discarded_whole():
    game = play(scored("5 / /", hands="heroine courtesan / 1 / 1"), "discard hand")
    assert hand_sizes(game) == [0, 1, 1]
    assert field(game, "discards") == cards("5 heroine courtesan")


def test_a_hand_with_a_mercenary_must_be_kept_but_is_still_asked():
    game = scored("5 /", hands="1 drummer / 1")
    assert (decision(game), legal(game)) == (("discard", 0), {"keep hand"})


def test_nobody_draws_while_two_seats_hold_cards_and_the_others_sit_out():
    game = play(scored("5 / /", hands="1 / / drummer"), "keep hand", "keep hand", "attack siena")
    assert hand_sizes(game) == [1, 0, 1]
    assert decision(play(game, "pass")) == ("play", 2)


def test_a_discarded_hand_can_bring_on_the_refill():
    game = play(scored("5 /", hands="drummer / 1 2 3"), "discard hand", "keep hand")
    assert decision(game) == ("keep", 1)


def test_the_last_seat_with_cards_chooses_among_them():
    game = keeping("5 5 bishop /")
    assert legal(game) == {"keep mercenary 5", "keep bishop", "keep no more"}
    assert legal(play(game, "keep bishop")) == {"keep mercenary 5", "keep no more"}


@pytest.mark.parametrize(
    ("actions", "discards"),
    [
        (["keep no more"], "5 5 bishop"),
        (["keep bishop", "keep no more"], "5 5"),
        (["keep mercenary 5", "keep mercenary 5"], "bishop"),
    ],
)
def test_the_last_seat_keeps_up_to_two_cards_and_they_count_towards_its_ten(actions, discards):
    game = play(keeping("5 5 bishop /"), *actions)
    assert (field(game, "discards"), hand_sizes(game)) == (cards(discards), [10, 10])
    assert decision(game) == ("attack", 0)


def test_hands_are_filled_to_ten_plus_regions_with_the_new_one_counted():
    assert hand_sizes(scored("5 / /", hands="/ /", regions="torino / / lucca")) == [12, 10, 11]


def test_cards_are_dealt_one_at_a_time_clockwise_from_the_token_holder():
    game = keeping("heroine / /", token=1, draw_pile="1 2 3 " * 8 + "4 5 6 4 5")
    assert field(play(game, "keep heroine"), "hands") == by_seat(
        f"{'3 ' * 8} 6 heroine / {'1 ' * 8} 4 4 / {'2 ' * 8} 5 5"
    )


def test_house_rules_shuffle_the_discards_only_when_the_pile_runs_out():
    others = DECK - Counter(heroine=3, bishop=1)
    discards = " ".join(others.elements()).replace("mercenary", "")
    game = play(keeping("bishop /", discards=discards, draw_pile="heroine " * 3), "keep no more")
    assert [hand.count("heroine") for hand in field(game, "hands")] == [2, 1]
    assert (field(game, "discards"), len(field(game, "draw_pile"))) == ([], 90)


def test_the_rulebook_shuffles_pile_and_discards_together_before_a_refill():
    game = keeping("bishop /", rules="rulebook", battle="roma", discards="1 2 3")
    bottom = field(game, "draw_pile")[-20:]
    play(game, "keep no more")
    assert (field(game, "discards"), len(field(game, "draw_pile"))) == ([], 90)
    assert field(game, "draw_pile")[-20:] != bottom


def test_house_rules_choose_the_next_region_after_the_refill():
    game = scored("/ 5", hands="/")
    assert (decision(game), hand_sizes(game)) == (("attack", 1), [10, 11])


def test_the_rulebook_chooses_the_next_region_before_discards_and_the_refill():
    game = scored("/ 5", hands="drummer /", rules="rulebook")
    assert (decision(game), hand_sizes(game)) == (("attack", 1), [1, 0])
    assert decision(play(game, "attack siena")) == ("discard", 0)
    play(game, "discard hand")
    assert (decision(game), field(game, "battle"), hand_sizes(game)) == (("play", 1), "siena", [10, 11])
