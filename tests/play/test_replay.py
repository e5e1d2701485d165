import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sellsword
from tests.play.games import GAMES, finished, write_checkpoint


def write_record(names, **options):
    record = finished("condottiere", 0, num_players=len(names), **options).record()
    Path("game.json").write_text(json.dumps({**record, "players": [{"name": name} for name in names]}))


@pytest.mark.parametrize(("name", "others"), [(GAMES[0], "--against random"), (GAMES[1], "")])
def test_eval_saves_the_games_that_it_counts(command, name, others):
    words = f"eval {name} heuristic {others} --players 3 --games 6 --threads 1 --records games --csv rows.csv"
    assert command(words)[0] == 0
    assert len(list(Path("games").iterdir())) == 6
    for row in csv.DictReader(Path("rows.csv").read_text().splitlines()):
        file = Path(f"games/deal-{row['deal']}{'-seat-' + row['seat'] if others else ''}.json")
        game, seat = sellsword.from_record(file), int(row["seat"] or 0)
        assert (game.is_over, game.steps) == (True, int(row["steps"]))
        assert game.returns[seat] == pytest.approx(float(row["return"]))
        names = [player["name"] for player in json.loads(file.read_text())["players"]]
        assert names == ["random" if others and other != seat else "heuristic-v0" for other in range(3)]
    assert "new or empty folder" in command(words)[1]


def test_a_gif_has_a_frame_for_each_position(command):
    write_record(["human", "random"], max_steps=4)
    assert command("replay game.json --out game.gif")[0] == 0
    with Image.open("game.gif") as gif:
        assert gif.n_frames == 5
        gif.seek(4)  # Each frame has only what changed, so the last one needs them all.
        shown = np.array(gif.convert("RGB"), int)
        assert (gif.info["duration"], gif.info["loop"]) == (4000, 0)
    picture = sellsword.from_record("game.json").picture(0)[:-10]  # Above the caption.
    assert np.abs(shown[: len(picture)] - picture).max() < 64


def test_a_record_causes_no_import(command):
    Path("own_agent.py").write_text(
        "open('imported', 'w').close()\nact = lambda seen, masks, rng: masks.argmax(1)\n"
    )
    write_record(["human", "own_agent.py:act"], max_steps=4)
    status, printed = command("replay game.json")
    assert (status, "--agent" in printed) == (0, True)
    assert command("play condottiere --resume game.json")[0] == 2
    assert not Path("imported").exists()
    assert command("replay game.json --force --agent own_agent.py:act")[0] == 0
    assert Path("imported").exists()


def test_a_checkpoint_that_has_changed_is_not_asked(command):
    write_checkpoint("net.safetensors", "condottiere", 0.25)
    command("play condottiere --seed 3 --against net.safetensors --save game.json")
    assert "warning" not in command("replay game.json")[1]
    write_checkpoint("net.safetensors", "condottiere", 0.5)
    assert "has changed" in command("replay game.json --force")[1]


def test_a_whole_game_makes_a_small_page(command):
    write_record(["heuristic-v0"] * 2)
    command("replay game.json")
    assert Path("game.html").stat().st_size < 300_000


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("game.json --out game.png", "must end in .html or .gif"),
        ("game.json --out mine.html", "already exists"),
        ("game.json --seat 2", "seat must be from 0 to 1"),
        ("mine.html", "not valid JSON"),
        ("long.json", "at most 10,000"),
        ("game.json --game samurai_spirit", "is a game of condottiere-v0"),
        ("short.json", "players has 1 entries"),
    ],
)
def test_bad_input(command, words, problem):
    write_record(["human", "random"], max_steps=4)
    Path("mine.html").write_text("mine")
    Path("long.json").write_text(json.dumps({"game": "condottiere", "seed": 0, "actions": ["pass"] * 10_001}))
    Path("short.json").write_text(
        '{"game": "condottiere", "seed": 0, "actions": [], "players": [{"name": "a"}]}'
    )
    status, printed = command(f"replay {words}" + " --out new.html" * (words == "mine.html"))
    assert (status, problem in printed, Path("mine.html").read_text()) == (2, True, "mine")
