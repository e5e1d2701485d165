"""The server of `play --browser`: what it tells, what it refuses, and what it never loses."""

import json
import os
import re
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pytest

import sellsword
from sellsword_training.play.web.server import MAX_REQUEST_BYTES
from tests.helpers import start_python
from tests.play import own_agents
from tests.play.games import decisions, write_checkpoint
from tests.play.pages import DUEL
from tests.play.visitor import Visitor, saved, write_saved_game

OWN = "tests.play.own_agents"


@pytest.fixture
def own():
    own_agents.script.clear()
    own_agents.gate.clear()
    yield own_agents
    own_agents.gate.set()


def moves_that_look_alike(game, twin, seat):
    """Up to six, in pairs. The two of a pair differ only where `seat` is not told which it was."""
    game, twin, pairs = game.clone(), twin.clone(), []

    def by_looks(state):
        return {
            json.dumps([(state.spec.as_seen(move, seat), after.view(seat)) for move, after in stages]): action
            for action in map(state.action_name, state.legal_actions())
            if not (stages := state.unfold(action))[-1][1].is_over
        }

    while len(pairs) < 6 and (shared := (one := by_looks(game)).keys() & (other := by_looks(twin)).keys()):
        pairs.append((game.current_seat, one[min(shared)], other[min(shared)]))
        game.apply(pairs[-1][1])
        twin.apply(pairs[-1][2])
    return pairs


def every_response(visitor, own_moves):
    """To all that a page can ask. The game's id is drawn at random."""
    said = []
    for action in [*own_moves, None]:
        frame = visitor.wait()
        said += [visitor.send(page) for page in ("", "new", "review")]
        said += [
            visitor.do(path, frame) for path in ("hint", "step", "findings", "retry", "take-over", "frame")
        ]
        said += [
            visitor.do("move", frame, action=wrong) for wrong in ("no such move", "keep heroine", "lose hat")
        ]
        if action:
            said.append(visitor.do("move", frame, action=action))
    said += [visitor.frame(moment, seen=[0] * 3) for moment in range(frame["moment"] + 1)]
    said += [visitor.frame(moment) for moment in range(frame["moment"] + 1)]
    return json.dumps(said).replace(frame["game"], "").replace(visitor.address.query.partition("=")[2], "")


def test_no_response_changes_when_the_hidden_cards_are_dealt_anew(serve, name, own):
    stages = set()
    for game, _ in islice(decisions(name, 1, num_players=3), 3, 100, 48):
        twins = [sellsword.from_position(one.position()) for one in (game, game.resample(0, seed=7))]
        assert twins[0].position() != twins[1].position()
        pairs, told = moves_that_look_alike(*twins, 0), []
        for side, twin in enumerate(twins, start=1):
            own.script[:] = [pair[side] for pair in pairs if pair[0] != 0]  # After these it fails.
            serve.stop()
            file = write_saved_game(twin, ["human", "random", "random"])
            visitor = serve(f"{name} --resume {file} --against {OWN}:Scripted --hints ppo-v0")
            told.append(every_response(visitor, [pair[side] for pair in pairs if pair[0] == 0]))
            stages.add(visitor.wait()["stage"])
        assert told[0] == told[1]
    assert stages == {"deciding", "stuck"}


def test_neither_the_seed_nor_a_card_kept_in_secret_reaches_the_page(serve, own):
    visitor = serve("condottiere --seed 987654321 --against heuristic")
    form = visitor.send("")[1]
    visitor.begin()
    assert saved()["seed"] == 987654321
    assert "987654321" not in form + every_response(visitor, [])

    position = {"game": "condottiere", "options": {"num_players": 2}, "battle": "roma", "seat": 1}
    game = sellsword.from_position({**position, "hands": [[], ["heroine", "bishop", "winter"]]})
    own.script[:] = ["pass", "keep hand", "keep heroine", "keep no more"]
    visitor = serve(f"condottiere --resume {write_saved_game(game, ['human', 'a'])} --against {OWN}:Scripted")
    log = " ".join(text for _, text in visitor.wait()["log"])
    assert ("Seat 1 keeps a card." in log, "Heroine" in log) == (True, False)


def test_a_hand_is_covered_until_its_owner_has_the_screen(serve):
    visitor = serve("condottiere --players 3 --seed 3 --seat 0 --seat 1 --against heuristic")
    visitor.begin()
    for _ in range(3):
        cover = visitor.wait()
        assert (cover["stage"], {"shapes", "log", "moves"} & set(cover)) == ("covered", set())
        assert f"Hand of seat {cover['seat']}" not in json.dumps(visitor.frame(0))
        assert (visitor.do("hint")[0], visitor.do("move", action="pass")[0]) == (409, 409)
        visitor.do("take-over")
        frame = visitor.wait()
        assert set(re.findall(r"Hand of seat (\d)", json.dumps(frame))) == {str(cover["seat"])}
        while (frame := visitor.wait())["stage"] == "deciding":
            visitor.do("move", action=frame["moves"][-1]["name"])


def test_strangers_are_refused(serve):
    visitor = serve(DUEL)
    port, begin = visitor.address.port, {"game": None}
    assert visitor.address.hostname == "127.0.0.1"
    for path, body in [("", None), ("new", None), ("review", None), ("frame", begin), ("begin", begin)]:
        for query in ("", "token=", "token=wrong", "token=%C3%A9", visitor.address.query[:-1]):
            assert visitor.send(path, body, query=query)[0] == 403
        for header in [
            ("Host", "example.invalid"),
            ("Host", f"example.invalid:{port}"),
            ("Host", f"localhost.example.invalid:{port}"),
            ("Origin", "http://example.invalid"),
            ("Origin", f"http://127.0.0.1:{port + 1}"),
            ("Origin", "null"),
        ]:
            assert visitor.send(path, body, [header])[0] == 403
    assert not list(Path().iterdir())
    assert (
        visitor.send("begin", begin, {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"})[0]
        == 200
    )
    assert serve(DUEL).address.query != visitor.address.query


def test_bad_requests_are_refused(serve):
    visitor = serve(DUEL)
    long = json.dumps({"action": "x" * MAX_REQUEST_BYTES})
    assert visitor.send("begin", long)[0] == 413
    assert visitor.send("begin", iter([long.encode()]))[0] in (400, 413)  # In chunks, with no length given.
    assert visitor.send("begin", "{}", {"Content-Type": "text/plain"})[0] == 415
    for body in (
        "",
        "[]",
        "{",
        "[" * 9000,
        '{"at": -1}',
        '{"at": 1e99}',
        '{"file": "a"}',
        '{"form": {"seats": 2}}',
    ):
        assert visitor.send("begin", body)[0] == 400, body
    assert visitor.send("saved.json")[0] == 404
    assert not list(Path().iterdir())
    visitor.begin()
    frame, before = visitor.wait(), saved()
    for action in ("", "no such move", "keep heroine"):
        assert visitor.do("move", action=action)[0] == 400
    assert (visitor.wait(), saved()) == (frame, before)


def test_a_request_can_choose_only_among_the_commands_agents(serve):
    write_checkpoint("net.safetensors", "condottiere", 0.25)
    Path("mine.py").write_text("open('imported', 'w').close()\nact = None\n")
    visitor = serve(DUEL)
    for agent in ("mine.py:act", "net.safetensors", "search:5"):
        for status, text in (visitor.begin("human", agent), visitor.begin("human", "random", hints=agent)):
            assert (status, "unknown agent" in text) == (400, True)
    for seats, form, problem in [
        (["random"] * 2, {}, "A person must"),
        (["human"] * 7, {}, "from 2 to 6"),
        (["human"] * 2, {"options": {"rules": "mine.py"}}, "Rules: unknown rule set"),
        (["human"] * 2, {"options": {"position": "mine.py"}}, "no option"),
        (["human"] * 2, {"seed": "-1"}, "Seed: must be"),
    ]:
        status, text = visitor.begin(*seats, **form)
        assert (status, problem in text) == (400, True)
    assert {file.name for file in Path().iterdir()} == {"mine.py", "net.safetensors"}


def test_the_newest_run_of_the_game_is_on_offer(serve):
    for age, (run, game) in enumerate(
        [("team", "samurai_spirit"), ("new", "condottiere"), ("old", "condottiere")]
    ):
        write_checkpoint(f"runs/{run}/agent.safetensors", game, 0.25)
        Path(f"runs/{run}/config.toml").touch()
        os.utime(f"runs/{run}/agent.safetensors", (100 - age, 100 - age))
    visitor = serve(DUEL)
    [offered] = set(re.findall(r'value="(runs[^"]*)"', visitor.send("")[1]))
    assert visitor.begin("human", offered)[0] == 200
    assert saved()["players"][1]["name"] == str(Path("runs/new/agent.safetensors"))


def test_a_repeated_or_stale_request_does_nothing(serve):
    visitor = serve(DUEL)
    with ThreadPoolExecutor(4) as tabs:
        assert sorted(tabs.map(lambda _: visitor.send("begin", {})[0], range(4))) == [200, 409, 409, 409]
        frame = visitor.play(1)
        before = len(saved()["actions"])
        statuses = tabs.map(lambda _: visitor.do("move", frame, action="pass")[0], range(4))
        assert sorted(statuses) == [200, 409, 409, 409]
    later, record = visitor.wait(), saved()
    assert [move for move in sellsword.from_record(record).history[before:] if move.seat == 0] == [
        (0, "pass")
    ]
    visitor.begin()
    assert visitor.do("move", later, action=later["moves"][0]["name"])[0] == 409
    assert (saved(), len(list(Path().glob("*.json")))) == (record, 2)
    assert saved("condottiere-2.json")["seed"] != record["seed"]


def test_the_record_notes_hints_and_times_wherever_it_goes_on(serve, command):
    visitor = serve(DUEL)
    visitor.begin()
    assert visitor.play(2)["hint"] is None
    place = len(saved()["actions"])
    visitor.do("hint")
    hint = visitor.wait()["hint"]
    assert (sum(hint["probabilities"].values()), 0 < hint["chance"] < 1) == (pytest.approx(1), True)
    assert visitor.play(1)["hint"] is None
    first = saved()
    assert (first["hints"], len(first["seconds"]), max(first["seconds"]) > 0) == (
        [place],
        len(first["actions"]),
        True,
    )

    serve.stop()
    command("play condottiere --resume condottiere-1.json", "hint", "1")
    assert saved()["hints"] == [place, len(first["actions"])]
    assert saved()["seconds"][: len(first["seconds"])] == first["seconds"] != saved()["seconds"]
    command(f"play {DUEL} --save terminal.json", "hint", "1")
    assert not {"hints", "seconds"} & set(saved("terminal.json"))
    moves = len(saved("terminal.json")["actions"])
    serve("condottiere --resume terminal.json").play(1)
    assert [time is None for time in saved("terminal.json")["seconds"]][moves - 1 : moves + 1] == [
        True,
        False,
    ]


def test_hints_that_the_command_turns_off_stay_off(serve, capsys):
    visitor = serve(f"{DUEL} --hints none")
    assert visitor.begin("human", "random", hints="ppo-v0") == (400, "Hints are turned off.")
    visitor.begin()
    assert (visitor.do("hint"), saved()["hints"]) == ((400, "Hints are turned off."), [])
    assert 'id="hint"' not in visitor.send("")[1]
    assert "--hints none" in capsys.readouterr().out


def test_a_failing_agent_is_named_and_can_be_asked_again(serve, own, capsys):
    visitor = serve(f"condottiere --players 2 --seed 3 --against {OWN}:Scripted --hints {OWN}:Broken")
    visitor.begin()
    while (frame := visitor.wait())["stage"] == "deciding":
        visitor.play(1)
    assert "The agent Scripted chose an illegal move" in frame["prompt"]
    assert "Legal: " in capsys.readouterr().err
    game = sellsword.from_record(saved())
    own.script.append(game.action_name(game.legal_actions()[0]))
    own.script.append("pass")
    visitor.do("ask-again")
    assert visitor.wait()["moment"] > frame["moment"]
    assert visitor.do("hint") == (400, "Broken could give no hint: ZeroDivisionError('division by zero')")


def test_a_slow_agent_holds_up_no_request(serve, own):
    game = sellsword.new_game("condottiere", 0, num_players=2)
    names = ["a" if seat == game.current_seat else "human" for seat in range(2)]
    visitor = serve(f"condottiere --resume {write_saved_game(game, names)} --against {OWN}:Slow")
    assert (visitor.frame()["stage"], visitor.send("")[0]) == ("watching", 200)
    assert visitor.do("move", visitor.frame(), action="attack roma")[0] == 409
    own.gate.set()
    assert visitor.wait()["stage"] == "deciding"


def test_a_move_that_could_not_be_saved_is_saved_with_the_next(serve, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    visitor = serve(DUEL)
    visitor.begin()
    visitor.wait()
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        assert "No space left" in visitor.play(1)["unsaved"]
    assert visitor.play(1)["unsaved"] == ""
    assert sum(move.seat == 0 for move in sellsword.from_record(saved()).history) == 2


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
def test_a_killed_server_goes_on_where_it_was(serve, tmp_path):
    def start(words):
        process = start_python("-m", "sellsword_training.cli", *words.split(), "--no-open", cwd=tmp_path)
        return process, Visitor(
            next(url[0] for line in process.stdout if (url := re.search(r"http\S+", line)))
        )

    process, visitor = start(f"play {DUEL} --browser --save mine.json")
    try:
        visitor.begin()
        before = visitor.play(3)
    finally:
        process.kill()
    process, visitor = start(re.search("To go on: sellsword (.*)", process.stdout.read())[1])
    try:
        assert visitor.wait() | {"game": ""} == before | {"game": ""}
        visitor.play(3)
    finally:
        process.send_signal(signal.SIGINT)
    printed, errors = process.communicate(timeout=300)
    assert (process.returncode, "Saved in mine.json" in printed, errors) == (0, True, "")
    unbroken = serve(DUEL)
    unbroken.begin()
    unbroken.play(6)
    assert saved("mine.json")["actions"] == saved()["actions"]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("--browser --port {busy}", "Address already in use. Choose another with --port"),
        ("--browser --port 70000", "port must be from 0 to 65,535"),
        ("--browser --save mine.json", "already exists"),
        ("--browser --window", "leave out --window"),
        ("--port 1234", "go with --browser"),
        ("--no-open", "go with --browser"),
    ],
)
def test_bad_flags(command, words, problem):
    Path("mine.json").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as other:
        status, printed = command(f"play {DUEL} {words.format(busy=other.getsockname()[1])}")
    assert (status, problem in printed) == (2, True)
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("mine.json", "mine")]


def test_the_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    monkeypatch.delitem(sys.modules, "sellsword_training.play.web.server")
    status, printed = command(f"play {DUEL} --browser")
    assert (status, "sellsword[web]" in printed) == (2, True)
