"""Makes a small file of every format in files/. The working folder holds a release's own_*.py."""

import base64
import itertools
import json
import re
import shutil
import zlib
from pathlib import Path
from unittest import mock
from urllib.request import ProxyHandler, Request, build_opener

import gymnasium
import pytest
from stable_baselines3.common.callbacks import BaseCallback

import sellsword
from sellsword_training import compare, evaluate, exploit, export, score_suite, sweep, tournament, train
from tests.helpers import EVERY_PART, GYM_IDS, played, run_python, start_python

CLI = ["-m", "sellsword_training.cli"]
SMALL = {"tables": 8, "rollout_steps": 8, "minibatch": 32, "threads": 1, "device": "cpu", "eval_games": 0}
SMALL |= {"final_eval_games": 4, "snapshot_every": 256}
DIALS = {
    "condottiere": {"hand_size": 7, "deck": {"bishop": 0}, "bigger_kingdoms": True},
    "samurai_spirit": {"barricades": 12, "plunderers": 32},
}
CHECKPOINT = "files/condottiere.safetensors"
KEPT = {
    "built-in": "heuristic-v0",
    "checkpoint": CHECKPOINT,
    "onnx": "files/condottiere.onnx",
    "pool": f"pool:ppo-v1@2,random,{CHECKPOINT}",
    "lookahead": "ppo-v1+lookahead-v0:30",
    "code": "own_agents.py:shaky",
    "text": "own_agents.py:passer",
}


class StopEarly(BaseCallback):
    def _on_step(self):
        return self.num_timesteps < 512


def store_files():
    for folder in ("games", "kept", "results", "unfinished"):
        Path("files", folder).mkdir(parents=True)
    store_games()
    store_browser_games()
    store_agents()
    store_runs()
    store_results()
    store_reviews()
    store_kept_games()
    for lock in list(Path("files").rglob(".lock")):
        shutil.rmtree(lock.with_name("tensorboard"))  # Its files are named after the machine.
        lock.unlink()


def store_games():
    for name, gymnasium_id in GYM_IDS.items():
        game = played(name, 25, num_players=3, rules="rulebook", **DIALS[name])
        later = sellsword.from_position(game.position())
        later.apply(later.legal_actions()[0])
        later.forfeit()
        plain = {"position": game.position(), "record": game.record(), "record-without-seed": later.record()}
        for kind, data in plain.items():
            Path(f"files/games/{name}-{kind}.json").write_text(json.dumps(data))
        Path(f"files/{name}-spec.json").write_text(gymnasium.spec(gymnasium_id).to_json())
        saved = f"files/games/{name}-saved.json"
        start_python(*CLI, "play", name, "--seed", 1, "--save", saved, cwd=".").communicate("1\n1\n1\nquit\n")


def store_browser_games():
    """A whole game with a hint, and the start of a second try at it."""
    words = "play samurai_spirit --players 2 --seed 1 --browser --no-open --save files/games/browser.json"
    server = start_python(*CLI, *words.split(), cwd=".")

    def post(name, **question):
        body, headers = json.dumps(question).encode(), {"Content-Type": "application/json"}
        with build_opener(ProxyHandler({})).open(Request(f"{root}{name}{token}", body, headers)) as answer:
            return json.load(answer)

    def decisions():
        game = post("frame")["game"]
        while (frame := post("frame", game=game, at=10**4))["stage"] != "over":
            if frame["stage"] == "deciding":
                yield {"game": game, "at": frame["moment"]}, frame["moves"][0]["name"]

    try:
        root, token = re.search(r"(http://\S+/)(\?\S+)", server.stdout.readline()).groups()
        post("begin")
        for number, (place, move) in enumerate(decisions()):
            if number == 1:
                post("hint", **place)
            post("move", **place, action=move)
        post("retry", game=place["game"], at=4)
        place, move = next(decisions())
        post("hint", **place)
        post("move", **place, action=move)
        next(decisions())
    finally:
        server.terminate()
        server.communicate()


def store_agents():
    for name in GYM_IDS:
        run = train(f"{name}-quick", name, quiet=True, total_steps=256, trunk=[4], **SMALL, **EVERY_PART)
        run.checkpoint.rename(f"files/{name}.safetensors")
        (run.folder / "config.toml").rename(f"files/{name}.toml")
        export(f"files/{name}.safetensors", f"files/{name}.onnx")


def store_runs():
    built_in = {"trunk": [4], **EVERY_PART}
    unfinished = {
        "condottiere": {
            "game": "condottiere",
            "options": {"num_players": 2},
            "mix": {"hand_size": ["default", 7]},
            "log_barrier": 0.01,
            **built_in,
        },
        "samurai_spirit": {
            "game": "samurai_spirit",
            "curriculum": [{"until": 0.75, "options": DIALS["samurai_spirit"]}],
            "shaping": 2.0,
            "final_shaping": 0.5,
            "stage_reward": 0.1,
            **built_in,
        },
        "taught": {
            "game": "condottiere",
            "start_from": CHECKPOINT,
            "teacher": "ppo-v1",
            "teacher_until": 1.0,
            "opponents": ["snapshots", KEPT["pool"], CHECKPOINT, KEPT["onnx"]],
            "baselines": [CHECKPOINT],
        },
        "own-code": {
            "game": "condottiere",
            "options": {"num_players": 2},
            "network": "own_network.py:Net",
            "network_options": {"width": 4},
            "history": 3,
            "algorithm": "own_network.py:Guessing",
            "opponents": ["snapshots", "own_agents.py:first_legal"],
        },
    }
    for label, recipe in unfinished.items():
        recipe = {**SMALL, "total_steps": 704, "opponent_share": 0.6, **recipe}
        train(recipe, f"files/unfinished/{label}", quiet=True, callback=StopEarly())
    settings = {**SMALL, "trunk": [4], "total_steps": 192, "opponents": "ppo-v1", "eval_games": 4}
    sweep("condottiere-quick", "files/sweep", quiet=True, seed=[1], entropy=[0.1], **settings)


def store_results():
    small = {"quiet": True, "overrides": SMALL, "warm": True, "out": "files/exploit"}
    passer, position = "own_agents.py:passer", "files/games/condottiere-position.json"
    results = {
        **{f"{name}-eval": evaluate(name, "ppo-v1", games=4, **DIALS[name]) for name in GYM_IDS},
        "positions": evaluate("condottiere", KEPT["code"], KEPT["pool"], games=2, positions=position),
        "text": evaluate("condottiere", passer, passer, games=2, num_players=2),
        "compare": compare("condottiere", KEPT["lookahead"], "random", games=4, num_players=2),
        "tournament": tournament("condottiere", ["heuristic-v0", passer], games=3, num_players=3),
        "exploit": exploit("condottiere", CHECKPOINT, 128, games=4, num_players=2, **small),
        "suite": score_suite("heuristic-v0", "sellsword-text-v0"),
    }
    for kind, result in results.items():
        Path(f"files/results/{kind}.json").write_text(result.model_dump_json())
    talker = sellsword.TextAgent(lambda _: "Move: pass", 1, "random", transcript="files/transcript.jsonl")
    evaluate("samurai_spirit", talker, games=1, num_players=2, max_steps=2)


def store_reviews():
    team = {"teammates": "pool:ppo-v1,files/samurai_spirit.safetensors", "num_players": 2}
    evaluate("samurai_spirit", "random", **team, games=2, records="files/records")
    for file, source in {"review": "records/deal-0-seat-0.json", "folder-review": "records"}.items():
        words = f"review files/{source} --agent ppo-v1 --player random --budget 300 --json"
        Path(f"files/{file}.json").write_text(run_python(*CLI, *words.split(), cwd="."))


def store_kept_games():
    for label, agent in KEPT.items():
        games = {"against": "heuristic-v0", "games": 2 if label == "text" else 16, "num_players": 2}
        evaluate("condottiere", agent, **games, threads=1, keep=f"files/kept/{label}-finished.kept")
        with mock.patch("time.monotonic", itertools.count().__next__):  # Moves are kept once a second.
            evaluate("condottiere", agent, **games, threads=1, keep=f"files/kept/{label}-part-way.kept")
        cut_short(Path(f"files/kept/{label}-part-way.kept"))
    compare("samurai_spirit", "ppo-v1", "random", games=4, keep="files/kept/compare.kept")
    tournament("condottiere", ["ppo-v1"], games=3, num_players=3, keep="files/kept/tournament.kept")
    positions = "files/games/condottiere-position.json"
    evaluate("condottiere", "ppo-v1", games=2, positions=positions, keep="files/kept/positions.kept")
    for suite in ("sellsword-v0", "sellsword-v1", "sellsword-text-v0"):
        with pytest.raises(sellsword.InputError):  # The first line is written, and it covers every task.
            score_suite("own_agents.py:gives_up", suite, keep=f"files/kept/{suite}.kept")


def cut_short(kept):
    """As a kill leaves it: half of its lines or so, which end with the moves of unfinished games."""
    lines = kept.read_bytes().splitlines(keepends=True)
    del lines[len(lines) // 2 :]
    while "actions" not in json.loads(zlib.decompress(base64.b64decode(lines[-1]))):
        lines.pop()
    kept.write_bytes(b"".join(lines))
