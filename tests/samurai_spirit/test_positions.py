"""Positions: what can be set up by hand, and what is refused."""

import pytest

import sellsword
from tests.oracle import samurai_spirit_box as box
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
