import json
import shlex
from pathlib import Path

import pytest

import sellsword
from sellsword_training.play.hints import ask
from tests.play.games import GAMES, add_newer_version, strip_to_text, write_checkpoint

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


def test_hints_can_be_turned_off(command):
    status, printed = command(f"{PLAY} --hints none", "help", "hint")
    assert (status, "Hints are turned off" in printed) == (0, True)
    assert "would play" not in printed and "what an agent would do" not in printed


class Plain:
    def act(self, turn, rng):
        return turn.legal_actions()[0]


@pytest.mark.parametrize("own", [0.5, {"bishop": 1}, lambda self, card: 1 / 0, property(lambda self: 1 / 0)])
def test_an_agents_own_attribute_is_not_taken_for_a_critic_or_a_policy(name, own):
    turn = sellsword.new_game(name, 0).turn()
    advice = ask(sellsword.load_agent(type("Mine", (Plain,), {"value": own, "probabilities": own})), turn)
    assert (advice.value, next(iter(advice.probabilities.values()))) == (None, 1)


def test_an_agent_of_ones_own_may_have_a_critic():
    class Critic(Plain):
        def value(self, turn):
            return 0.25

    assert ask(sellsword.load_agent(Critic), sellsword.new_game("condottiere", 0).turn()).value == 0.25


def test_a_saved_game_keeps_its_version(command, name, monkeypatch):
    _, printed = command(f"play {name} --seed 1 --save old.json", "1")
    add_newer_version(monkeypatch, name)
    go_on = printed.partition("To go on: sellsword ")[2]
    assert shlex.split(go_on) == ["play", f"{name}-v0", "--resume", "old.json"]
    for words in (go_on, f"play {name} --resume old.json"):
        before = len(saved("old.json")["actions"])
        status, printed = command(words, "hint", "1")
        assert (status, go_on in printed, "ppo-v2 would play" in printed) == (0, True, True)
        assert saved("old.json")["version"] == 0 and len(saved("old.json")["actions"]) > before
    assert command(f"replay old.json --game {name}")[0] == 0
    for words in (f"play {name}-v1 --resume old.json", f"replay old.json --force --game {name}-v1"):
        assert f"is a game of {name}-v0, not {name}-v1" in command(words)[1]


def test_a_game_that_could_not_be_saved_does_not_begin(command, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryDirectory", refuse)
    status, printed = command(PLAY, "1")
    assert (status, "--save" in printed, "Seat 0>" in printed) == (2, True, False)


def test_options_that_have_no_effect_get_a_warning(command, monkeypatch):
    assert "heuristic doesn't play" in command(f"{PLAY} --players 2 --seat 0 --seat 1")[1]
    assert "no effect on a GIF" in command("replay condottiere-1.json --out a.gif --agent random")[1]
    assert "seat has no effect" in command("replay condottiere-1.json --seat 1 --all-hands")[1]
    strip_to_text(monkeypatch)
    assert "no window" in command(f"{PLAY} --window")[1]
