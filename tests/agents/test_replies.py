"""Reading a move from what a chat model wrote."""

from types import SimpleNamespace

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
        "**Move**: `play drummer`",
        '{"reason": "to pass is weak", "move": "play drummer"}',
        '```json\n{\n  "action": "play drummer",\n  "reason": "better than pass"\n}\n```',
        "<think>Move: pass? No.</think>\nplay drummer",
        '{"move":"play drummer","reason":"the best choice: keeps me from having to pass"}',
        "It doubles my line.\n\n> **Final answer**: _Play Drummer_!\n---\n",
        "Move: pass\nNo, wait.\nMove: play drummer",
        "- Reason: it doubles my line\n- Move: play drummer",
        "Let me see.\n```\nMove: play drummer\n```",
        "Move: Drummer 🥁",
        "Move\uff1aplay drummer\u3002",
        "Un pass perdrait Rome.\nMove\u00a0: «\u202fdrummer\u202f»",
        "\ufeffMove\ua789 \u300cplay drummer\u300d\u2026",
        "\u2022 play drummer\u0964",
        "[THINK]Move: pass[/THINK]Move: play drummer",
        "{'reason': 'a pass loses', 'Move': 3}",
        "{“move”\uff1a“drummer”}",
        '{"move": "play drummer", "alternatives": [{"move": "pass"}]}',
        '{"move": "play drummer", "reason": "I weighed both. Move: pass would lose."}',
    ],
)
def test_a_move_is_found_however_it_is_dressed(reply):
    assert read(reply) == "play drummer"


@pytest.mark.parametrize(
    "reply",
    [
        "Option 3",
        "**Move:** 3. play drummer (it doubles my line)",
        "### Final answer:\n\nplay drummer",
        "My move is play drummer, because a pass would lose the region.",
        "Move: pass\nNo, wait.\nMove: play drummer\nGood luck!",
        "<answer>play drummer</answer>",
        r"The answer is $\boxed{\text{play drummer}}$",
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
        "Let me consider each possible move:\n- play mercenary 1: too weak\n- pass: loses\nSo I will play drummer.",
        "I play drummer. Then my opponent will probably pass.",
        "I will play drummer and not **pass**.",
        "It is too early to pass.",
        "Let me weigh the options. The first is to pass, which would",
        "[THINK]A first idea.\nMove: pass",
        "<thinking>\nMove: pass",
        "Move: pass?",
        "Move: pass\u061f",
        "~~Move: pass~~",
        "Move: not pass",
        "Move: play the **3**",
        "Move: pass\n\nActually, Move: play drummer",
        "Move: play drummer\nI rejected:\n- Move: pass",
        "Move: bishop\n\nThe weakest option was:\npass",
        '{"options": [{\n"move": "pass"',
        'Here:\n{"move": "drummer", "else": {\n"move": "pass"\n}}',
        'I rejected:\n{"move": "pass"}',
        '{"move": "pass", "move": "drummer"}',
        '{"move": true}',
        '{"best": {"move": "pass"}}',
        "I play a mercenary 10.",
        "I play mercenary 1.",
    ],
)
def test_any_other_reply_is_asked_again(reply):
    with pytest.raises(sellsword.InputError):
        read(reply)


@pytest.mark.parametrize("form", ["Move: {number}", "Move: {name}", "Move: {line}", "{line}", "{upper}."])
def test_each_move_is_read_as_the_prompt_lists_it(name, form):
    game, heuristic, notes = sellsword.new_game(name, 1, num_players=3), sellsword.load_agent("heuristic"), 0
    while not game.is_over and game.steps < 60:
        turn = game.turn()
        menu, listed = Menu(turn.spec, turn.legal_actions()), turn.describe().split("legal moves:\n")[1]
        for (number, move), line in zip(menu.moves.items(), listed.splitlines(), strict=True):
            reply = form.format(number=number, name=move, line=line, upper=move.upper())
            assert turn.action_name(read_move(reply, menu, turn.view())) == move
            notes += line.endswith(")")
        game.apply(heuristic.act(turn))
    assert notes or not game.spec.annotate


def test_a_games_own_names_are_not_taken_for_other_moves():
    game = SimpleNamespace(actions=["0", "1", "2", "raise", "raise twice"], annotate=None)
    menu = Menu(game, [0, 1, 2, 4])
    assert [read_move(reply, menu) for reply in ("Move: 0", "Move: 2. 1", "twice")] == [0, 1, 4]
    for reply, reason in [("Move: 1", "Give both"), ("Move: raise", "not legal now")]:
        with pytest.raises(sellsword.InputError, match=reason):
            read_move(reply, menu)


def test_a_name_is_not_mistaken_for_a_shorter_one_or_for_a_number():
    assert read("Move: mercenary 10.") == "play mercenary 10"
    assert read("Play mercenary 1.") == read("mercenary 1") == "play mercenary 1"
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
        ("I could pass.\nMove: play bishop", "not legal now"),
        ("I could pass. I will play bishop.", "unknown move"),
        ("I could pass.\nMove: resign", "unknown move 'resign'"),
        ("I should not pass.", "unknown move"),
        ("Either play drummer or pass.", "unknown move"),
        ("play mercenary", "unknown move"),
        ("Your legal moves:\n1. play mercenary 1\n2. play mercenary 10\n3. play drummer", "last line"),
        ("Move:\n1. play mercenary 1\n2. play mercenary 10", "last line"),
        ("My opponent's last move: pass\nSo I will play drummer.", "last line"),
        ("I don't think it is wise to pass.", "unknown move"),
        ("4. play drummer", "unknown move"),
        ("__import__('os').remove('x')", "unknown move"),
    ],
)
def test_a_reply_without_one_legal_move_is_never_guessed_at(reply, reason):
    with pytest.raises(sellsword.InputError, match=reason):
        read(reply)


@pytest.mark.slow
@given(st.lists(st.sampled_from([*LEGAL, "Move:", "**", "\n", "1", "²", "not", '"', "</think>"]) | st.text()))
def test_any_text_gives_a_legal_move_or_a_reason(parts):
    try:
        assert read(" ".join(parts)) in LEGAL
    except sellsword.InputError as error:
        assert 0 < len(str(error)) < 1000
