"""A saved game has one owner, keeps who made its moves, and goes on as it was being played."""

import json
import re
import shlex
from pathlib import Path

import pytest

import sellsword
from sellsword_training import game_log, replay, review
from sellsword_training.play import terminal
from tests.helpers import run_python
from tests.play.games import finished
from tests.play.pages import DUEL
from tests.play.visitor import saved

OWN = "tests.play.own_agents:Named"


@pytest.mark.parametrize("second", ["", "--browser --no-open"])
def test_a_game_that_a_server_has_open_is_refused_elsewhere(serve, command, second):
    (visitor := serve(DUEL)).begin()
    visitor.play(2)
    before, words = saved(), f"play condottiere --resume condottiere-1.json {second}"
    status, printed = command(words, "1")
    assert (status, "has condottiere-1.json open" in printed, saved()) == (2, True, before)

    assert command("play condottiere --resume condottiere-1.json --save copy.json", "1")[0] == 0
    visitor.begin()  # The server lets go of a game that it has left.
    assert command("play condottiere --resume condottiere-1.json", "1", "1")[0] == 0
    later = saved()
    serve.stop()
    assert saved() == later and len(later["actions"]) > len(saved("copy.json")["actions"]) > len(
        before["actions"]
    )
    assert not list(Path().glob(".*"))


@pytest.mark.slow
def test_a_second_server_in_another_process_is_refused(serve):
    (visitor := serve(DUEL)).begin()
    visitor.play(2)
    before, words = (
        saved(),
        ["play", "condottiere", "--resume", "condottiere-1.json", "--browser", "--no-open"],
    )
    program = (
        f"import sys; from sellsword_training.cli import main; sys.stderr = sys.stdout; print(main({words}))"
    )
    assert re.fullmatch(r".* has condottiere-1\.json open.*\n2", run_python("-c", program, cwd=Path.cwd()))
    assert saved() == before


def test_a_game_that_a_terminal_has_open_is_refused_elsewhere(command, monkeypatch):
    command(f"play {DUEL} --save mine.json", "1")
    seconds = []

    def meanwhile(self):
        monkeypatch.setattr(terminal.Terminal, "_play", lambda self: None)
        seconds.append(command("play condottiere --resume mine.json"))

    monkeypatch.setattr(terminal.Terminal, "_play", meanwhile)
    assert command("play condottiere --resume mine.json")[0] == 0
    assert seconds[0][0] == 2 and "has mine.json open" in seconds[0][1]


def test_a_file_that_was_replaced_meanwhile_is_not_saved_over(serve, command):
    (visitor := serve(f"{DUEL} --save mine.json")).begin()
    visitor.play(2)
    own = saved("mine.json")
    command("play condottiere --resume mine.json --save copy.json", "1", "1")
    later = saved(Path("copy.json").replace("mine.json"))
    serve.stop()
    assert (saved("mine.json"), saved()) == (later, own)


def test_a_link_is_the_file_that_it_leads_to(serve, command):
    command(f"play {DUEL} --save mine.json", "1")
    Path("link.json").symlink_to("mine.json")
    serve("condottiere --resume link.json").play(1)
    assert [command(f"play condottiere --resume {name}.json")[0] for name in ("link", "mine")] == [2, 2]
    assert saved("link.json") == saved("mine.json")


def test_a_finished_game_keeps_its_players(command, serve):
    players = [{"name": "human"}, {"name": "heuristic-v0"}]
    record = finished("condottiere", 0, num_players=2).record() | {"players": players}
    Path("over.json").write_text(json.dumps(record))
    assert command("play condottiere --resume over.json --against random --seat 1")[0] == 0
    visitor = serve("condottiere --resume over.json --against random")
    assert "heuristic-v0</li>" in visitor.send("")[1]
    assert visitor.send("retry", {"game": visitor.game, "at": 10})[0] == 200
    serve.stop()
    assert saved("over.json") == record
    assert [saved()["players"][1], saved()["replaced"][0]["player"]] == [{"name": "random"}, players[1]]


def test_each_move_stays_with_the_player_that_made_it(command):
    command(f"play {DUEL} --save mine.json", *"111")
    first = len(saved("mine.json")["actions"])
    command("play condottiere --resume mine.json --against heuristic")
    assert saved("mine.json")["format"] == 1 and "replaced" not in saved("mine.json")
    command("play condottiere --resume mine.json --against random", *"111")
    second = len(saved("mine.json")["actions"])
    command("play condottiere --resume mine.json --against heuristic --seat 1", *"111")
    command("play condottiere --resume mine.json", "1")

    history = sellsword.from_record("mine.json").history
    movers = [
        [("human", "heuristic-v0"), ("human", "random"), ("heuristic-v0", "human")][
            (at >= first) + (at >= second)
        ][seat]
        for at, (seat, _) in enumerate(history)
    ]
    assert saved("mine.json")["format"] == 2 and list(game_log("mine.json").moves.agent) == movers
    judged = review("mine.json", player="random", budget=300).to_frame()
    assert list(judged.number - 1) == [at for at, name in enumerate(movers) if name == "random"]
    assert set(judged.player) == {"random"}
    steps = re.findall(r'<li data-step="(\d+)"', replay("mine.json").read_text("utf-8"))
    assert [*map(int, steps)] == [at for at, name in enumerate(movers) if name == "human"]


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("--against heuristic --hints none", "--hints none"),
        ("--against random --hints search:20", "--hints search:20"),
        (
            f"--against {OWN} --against random --hints {OWN}",
            f"--against {OWN} --against random --hints {OWN}",
        ),
    ],
)
def test_the_printed_command_goes_on_as_the_game_was_being_played(command, serve, capsys, flags, kept):
    start, go_on = (
        f"condottiere --players 3 --seed 3 {flags}",
        "play condottiere-v0 --resume condottiere-{}.json {}",
    )
    printed = command(f"play {start}", "1")[1].partition("To go on: sellsword ")[2]
    assert shlex.split(printed) == go_on.format(1, kept).split()
    players = saved()["players"]
    assert command(printed, "1")[0] == 0 and saved()["players"] == players and "replaced" not in saved()
    serve(f"{start} --no-open").begin()
    assert go_on.format(2, f"{kept} --browser --no-open") in capsys.readouterr().out


def test_in_a_terminal_a_second_enter_hands_nothing_over(monkeypatch):
    times, asked = iter([0, 0.1, 1, 3]), []
    monkeypatch.setattr(terminal, "time", type("Clock", (), {"monotonic": lambda: next(times)}))
    monkeypatch.setattr("sys.stdin", type("Keyboard", (), {"isatty": lambda: True}))
    monkeypatch.setattr("builtins.input", lambda words: asked.append(words) or "")
    assert terminal._handed_over(1) == "" and len(asked) == 2
