"""Positions: what can be set up by hand, and what is refused."""

import pytest

import sellsword
from tests.oracle import samurai_spirit_box as box
from tests.oracle.round_trip import assert_games_round_trip, assert_round_trips
from tests.samurai_spirit.tables import ONE, TWO, position, table


def test_every_raider_can_be_named_in_a_position():
    assert table("kyuzo kanbei", raiders=box.RAIDERS).raiders == box.RAIDERS


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"top": ["9 hat"]}, "9 hat"),
        ({"top": [ONE], "discards": [ONE]}, ONE),
        ({"top": ["5 hat wound"], "round": 1}, "round"),
        ({"top": ["6 lose-defence flames"], "round": 2}, "round"),
        ({"round": 4}, "round"),
        ({"raiders": []}, "raider"),
        ({"defences": [[ONE, TWO]]}, "no slot"),
        ({"defences": [["3 wound"]]}, "no slot"),
        ({"lines": [[], [], []]}, "lines"),
        ({"seat": 2}, "no seat 2"),
        ({"wounded": [5]}, "no seat 5"),
        ({"passed": [0]}, "passed"),
        ({"token_at": [0, 2]}, "no seat 2"),
        ({"barricades": 5}, "barricades"),
        ({"farms": []}, "farm"),
        ({"farms": ["blank"] * 7}, "blank"),
        ({"farms": ["wound"], "difficulty": "hard"}, "wound"),
        ({"families": ["heal", "heal"]}, "heal"),
        ({"spare": ["kyuzo"], "spare_tokens": True}, "spare"),
        ({"face_up": [ONE]}, "face_up"),
        ({"phase": "card"}, "card"),
        ({"phase": "tea"}, "tea"),
        ({"status": "finished"}, "a cause, or else all seats"),
        ({"status": "finished", "winners": [0]}, "a cause, or else all seats"),
        ({"status": "finished", "winners": [0, 1], "cause": "farms"}, "a cause, or else all seats"),
        ({"raidrs": []}, "raidrs"),
    ],
)
def test_bad_positions_are_refused(fields, complaint):
    with pytest.raises(sellsword.InputError, match=complaint):
        sellsword.from_position(position("kyuzo kanbei", **fields))


@pytest.mark.slow
def test_positions_that_play_reaches_are_read_back_whole():
    variants = [
        {"num_players": seats, "rules": rules, "difficulty": difficulty, "max_steps": steps}
        for seats in (2, 3, 7)
        for rules in ("house", "rulebook")
        for difficulty, steps in (("easy", 2000), ("normal", 25), ("hard", 2000), ("heroic", 2000))
    ]
    endings = assert_games_round_trip("samurai_spirit", 400, variants)
    assert {result["cause"] for result in endings} == {None, "wounds", "farms", "families"}
    assert any(result["winners"] for result in endings)


def test_a_game_lost_in_a_fight_is_read_back_whole():
    lost = table("heihachi kyuzo", ["4 hat"], lines=[["3 doll", "2 doll"]], farms=["blank"], barricades=0)
    assert lost.play("fight", "confront").cause == "farms"
    assert_round_trips(lost.game)
