"""Positions written by hand."""

from collections import Counter

import pytest

import sellsword
from tests.condottiere.tables import TIED, cards, decision, field, keeping, play, scored, table
from tests.oracle.condottiere import DECK
from tests.oracle.round_trip import assert_games_round_trip, assert_round_trips

BETWEEN = {"battle": None, "refill_due": True}


def test_cards_listed_nowhere_lie_beneath_the_draw_pile():
    pile = field(table("1 / 2", lines="3 /", discards="4", draw_pile="winter heroine"), "draw_pile")
    assert pile[:2] == ["winter", "heroine"]
    assert Counter(pile + cards("1 2 3 4")) == DECK


def test_the_rules_play_on_to_the_first_real_decision():
    assert decision(table("/ 1")) == ("play", 1)


def test_a_position_in_the_middle_of_keeping_is_read_back_whole():
    position = play(keeping("5 5 bishop /", known="5 /", pope="siena"), "keep bishop").position()
    assert sellsword.from_position(position).position() == position


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"hands": "knight / 1"}, "unknown card 'knight'"),
        ({"hands": "heroine heroine / heroine", "discards": "heroine"}, "4 copies of heroine"),
        ({"hands": "1 / 1 / 1 / 1 / 1 / 1 / 1"}, "from 2 to 6"),
        ({"lines": "1 / 1 / 1"}, "lines has 3 entries"),
        ({"lines": "bishop /"}, "'bishop'"),
        ({"lines": "winter / spring"}, "winter and spring"),
        ({"known": "5 /"}, "known to hold mercenary 5"),
        ({"known": "drummer /"}, "'drummer'"),
        ({"battle": "paris"}, "unknown region 'paris'"),
        ({"battle": None}, "region or finalists"),
        ({"finalists": [0, 1]}, "region or finalists"),
        ({"finalists": [0], "battle": None}, "final battle"),
        ({"pope": "roma"}, "roma is listed twice"),
        ({"regions": "roma /"}, "roma is listed twice"),
        ({"regions": "siena / siena"}, "siena is listed twice"),
        ({"regions": "siena /", "pope": "siena"}, "siena is listed twice"),
        ({"regions": "torino milano genova parma /"}, "seat 0 has won"),
        ({"token": 2}, "no seat 2"),
        ({"passed": [0]}, "has passed"),
        ({"phase": "lunch"}, "unknown phase"),
        ({"phase": "attack", "battle": None, "seat": 1}, "token holder"),
        ({"phase": "attack", "battle": None, "lines": "1 /"}, "no lines"),
        ({"phase": "attack", **BETWEEN}, "house rules"),
        ({"phase": "discard", "hands": "/ 1", **BETWEEN}, "must hold cards"),
        ({"phase": "keep", **BETWEEN}, "last seat with cards"),
        ({"phase": "keep", "hands": "1 /", "kept": "heroine", **BETWEEN}, "must be in the hand"),
        ({"refill_due": True}, "during a battle"),
        ({"ending": "regions"}, "finished game"),
        ({"rules": "tavern"}, "unknown rule set"),
        ({"colour": "red"}, "unknown key 'colour'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_impossible_position_is_refused_with_the_reason(fields, complaint):
    with pytest.raises(sellsword.InputError, match=complaint):
        table(**{"hands": "1 drummer / 1"} | fields)


@pytest.mark.slow
def test_positions_that_play_reaches_are_read_back_whole():
    variants = [
        {"num_players": seats, "rules": rules, "max_steps": steps}
        for seats in range(2, 7)
        for rules in ("house", "rulebook")
        for steps in (45, 2000, 2000, 2000)
    ]
    endings = assert_games_round_trip("condottiere", 200, variants)
    assert {result["ending"] for result in endings} >= {None, "regions", "connected regions"}


def test_a_win_by_most_regions_is_read_back_whole():
    game = scored(
        "/ / / / 5", regions=TIED.replace("torino ", "").replace("ancona", "ancona torino"), pope="napoli"
    )
    assert game.result["ending"] == "most regions"
    assert_round_trips(game)


def test_a_final_battle_is_read_back_whole_to_its_end():
    game = scored("/ / / / 5", regions=TIED, pope="napoli")
    assert field(game, "finalists")
    while not game.is_over:
        assert_round_trips(game)
        game.apply(game.legal_actions()[0])
    assert_round_trips(game)
