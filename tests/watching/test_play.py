import json
from pathlib import Path

import pytest

import sellsword
from tests.watching.games import GAMES, strip_to_text, write_checkpoint

PLAY = "play condottiere --seed 3 --against heuristic --hints heuristic"


def saved(name="condottiere-1.json"):
    return json.loads(Path(name).read_text())


@pytest.mark.parametrize("name", GAMES)
def test_a_whole_game(command, name):
    status, printed = command(f"play {name} --seed 1 --players 2", *["1"] * 500)
    game = sellsword.from_record(f"{name}-1.json")
    assert (status, game.is_over) == (0, True)
    assert ("The team" if game.spec.cooperative else "wins the game") in printed
    assert saved(f"{name}-1.json")["players"][0] == {"name": "human"}


def test_typos_ask_again_and_the_end_of_input_saves(command):
    status, printed = command(
        PLAY, "paly drumer", "99", "attack roma", "[/b]", "help bishp", "help bishop", "DRUMMER"
    )
    assert status == 0
    for answer in (
        "Did you mean 'play drummer'?",
        "no move '99'",
        "not legal now",
        "[/b]",
        "mean 'bishop'",
        "Bishop: ",
    ):
        assert answer in printed
    own = [move.action for move in sellsword.from_record(saved()).history if move.seat == 0]
    assert own == ["play drummer"]


def test_a_hint_has_the_probabilities_and_the_value(command):
    write_checkpoint("net.safetensors", "condottiere", 0.25)
    _, printed = command(f"{PLAY} --hints net.safetensors", "hint")
    assert "+0.25" in printed
    assert "53%  9. pass" in printed  # 9 to 8.


def test_a_resumed_game_goes_on_as_it_would_have(command):
    start = "play condottiere --seed 5 --seat 2 --against random"
    command(f"{start} --save whole.json", *["1"] * 8)
    command(f"{start} --save parts.json", *["1"] * 4, "quit")
    assert saved("parts.json") != saved("whole.json")
    command("play condottiere --resume parts.json", *["1"] * 4)
    assert saved("parts.json") == saved("whole.json")


def test_no_other_file_is_replaced(command):
    Path("condottiere-1.json").write_text("mine")
    assert command(f"{PLAY} --save condottiere-1.json")[0] == 2
    _, printed = command(PLAY, "save condottiere-1.json", "quit")
    assert "already exists" in printed
    assert Path("condottiere-1.json").read_text() == "mine"
    assert saved("condottiere-2.json")["seed"] == 3


def test_rivals_pass_the_keyboard_before_a_hand_is_shown(command):
    _, printed = command(f"{PLAY} --seat 0 --seat 1", "", "pass", "", "quit")
    before, first, second = printed.split("Pass the keyboard")
    assert "Hand of" not in before
    assert ("Hand of seat 0" in first, "Hand of seat 1" in first) == (True, False)
    assert "Seat 0 passes." in second


def test_a_game_with_nothing_for_people_is_played_and_replayed_as_text(command, monkeypatch):
    strip_to_text(monkeypatch)
    status, printed = command(PLAY, "help bishop", "pass")
    assert (status, "Seat 0: pass." in printed, "no help topics" in printed) == (0, True, True)
    assert command("replay condottiere-1.json")[0] == 0
    assert '<pre id="table">' in Path("condottiere-1.html").read_text()
    assert "has no pictures" in command("replay condottiere-1.json --out x.gif")[1]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("play condottiere --seat 4", "seat must be from 0 to 3"),
        ("play condottiere --against random --against random", "one for each of the 3"),
        ("play samurai_spirit --resume condottiere-1.json", "is a game of condottiere"),
        ("play condottiere --resume condottiere-1.json --seed 1", "its own deal"),
    ],
)
def test_bad_input(command, words, problem):
    command(PLAY)
    status, printed = command(words)
    assert (status, problem in printed) == (2, True)
