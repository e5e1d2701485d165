"""Reading a move from what a chat model wrote."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sellsword
from sellsword.agents.text.replies import read_move
from sellsword.display.menu import Menu

LEGAL = ["play mercenary 1", "play mercenary 10", "play drummer", "pass"]


def read(reply, legal=LEGAL, game=sellsword.games.condottiere.SPEC):
    return game.actions[read_move(reply, Menu(game, map(game.action_number, legal)))]


@pytest.mark.parametrize(
    "reply",
    [
        "play drummer",
        "  PLAY Drummer.\r\n",
        "drummer",
        "play_drummer",
        "3",
        "3.",
        "３",
        "Option 3",
        "3. play drummer",
        "3) Drummer",
        '"play drummer"',
        "“Play Drummer”",
        "**play drummer**",
        "`play drummer`",
        "- play drummer",
        "```text\nplay drummer\n```",
        "Move: play drummer",
        "Move: 3",
        "**Move:** 3. play drummer (it doubles my line)",
        "**Move**: `play drummer`",
        "### Final answer:\n\nplay drummer",
        "My move is play drummer, because a pass would lose the region.",
        "Move: pass\nNo, wait.\nMove: play drummer\nGood luck!",
        '{"reason": "to pass is weak", "move": "play drummer"}',
        '```json\n{\n  "action": "play drummer",\n  "reason": "better than pass"\n}\n```',
        "<answer>play drummer</answer>",
        r"The answer is $\boxed{\text{play drummer}}$",
        "<think>Move: pass? No.</think>\nplay drummer",
        "I could pass, or play mercenary 10.\nThe drummer doubles more.\n\nplay drummer",
        "play drummer\n\nIf I pass, I lose. I could play mercenary 1 later.",
        "I could pass. But I will play drummer!",
        "I'll play drummer rather than pass.",
        "I won't pass: I play drummer",
        "I could pass or play mercenary 1, but **play drummer** is best.",
        "Let me weigh them.\n1. play mercenary 1\n2. play mercenary 10\n3. play drummer\n4. pass\nI play drummer.",
        "I will play the Drummer.",
        "I choose **drummer**.",
        "I choose option 3.",
        "The answer is 3.",
        "That settles it. Move: Drummer 🥁",
        "Move: play drummer - a pass would lose",
        "Move: play drummer\n\nReason for this move: if I pass I lose the region.",
        "Move: play drummer\nAlternative move: pass",
        "Move: play drummer\nExplanation of my choice: it doubles the line.",
        '{"move":"play drummer","reason":"the best choice: keeps me from having to pass"}',
        "Let me consider each possible move:\n- play mercenary 1: too weak\n- pass: loses\nSo I will play drummer.",
        "I play drummer. Then my opponent will probably pass.",
        "I will play drummer and not **pass**.",
    ],
)
def test_a_move_is_found_however_it_is_dressed(reply):
    assert read(reply) == "play drummer"


def test_a_name_is_not_mistaken_for_a_shorter_one_or_for_a_number():
    assert read("I play a mercenary 10.") == "play mercenary 10"
    assert read("I play mercenary 1.") == read("mercenary 1") == "play mercenary 1"
    samurai = sellsword.games.samurai_spirit.SPEC
    assert read("Move: **Support+2**", ["fight", "support +1", "support +2"], samurai) == "support +2"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "no answer"),
        ("<think>I might play drummer, or", "no answer"),
        ("Hello!", "unknown move"),
        ("7", "choose from 1 to 4"),
        ("Move: 10", "choose from 1 to 4"),
        ("play bishop", "not legal now"),
        ("I could pass. I will play bishop.", "not legal now"),
        ("I could pass.\nMove: resign", "unknown move 'resign'"),
        ("I should not pass.", "unknown move"),
        ("Either play drummer or pass.", "more than one"),
        ("play mercenary", "more than one"),
        ("Your legal moves:\n1. play mercenary 1\n2. play mercenary 10\n3. play drummer", "more than one"),
        ("Move:\n1. play mercenary 1\n2. play mercenary 10", "more than one"),
        ("My opponent's last move: pass\nSo I will play drummer.", "more than one"),
        ("I don't think it is wise to pass.", "unknown move"),
        ("4. play drummer", "more than one"),
        ("__import__('os').remove('x')", "unknown move"),
    ],
)
def test_a_reply_without_one_legal_move_is_never_guessed_at(reply, reason):
    with pytest.raises(sellsword.InputError, match=reason):
        read(reply)


@given(st.lists(st.sampled_from([*LEGAL, "Move:", "**", "\n", "1", "²", "not", '"', "</think>"]) | st.text()))
def test_any_text_gives_a_legal_move_or_a_reason(parts):
    try:
        assert read(" ".join(parts)) in LEGAL
    except sellsword.InputError as error:
        assert 0 < len(str(error)) < 1000
