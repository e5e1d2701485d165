"""Pin the code as it is now as a release: python -m tests.releases.add NAME

This stores a file of every format, and the output of NAME/program.py. Start that program as a copy of the last
release's, and add what is new.
"""

import json
import shutil
import signal
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import gymnasium

import sellsword
from sellsword_training import evaluate, exploit, score_suite, sweep, tournament, train
from tests.helpers import EVERY_PART, GYM_IDS, ROOT, as_flags, played, run_python, start_python

SMALL = {"tables": 8, "rollout_steps": 8, "minibatch": 32, "trunk": [4], "threads": 1, "eval_games": 0}
SMALL |= {"final_eval_games": 4, "snapshot_every": 256}
CLI = ["-m", "sellsword_training.cli"]


def output_of_part(release, *part):
    with tempfile.TemporaryDirectory() as scratch:
        return json.loads(
            run_python("program.py", *part, cwd=shutil.copytree(release, Path(scratch, "copy")))
        )


def store_unfinished_run(name, folder, **settings):
    settings = {**SMALL, "total_steps": 10**5, "opponent_share": 0.6, "save_seconds": 0, **settings}
    process = start_python(*CLI, "train", f"{name}-quick", "--out", folder, *as_flags(settings), cwd=".")
    while len(list(Path(folder).glob("snapshots/step*"))) < 2 and process.poll() is None:
        time.sleep(0.002)
    process.send_signal(signal.SIGTERM)
    assert "--resume" in process.communicate()[1]


def store_files():
    results = {
        "tournament": tournament("condottiere", ["heuristic"], games=4),
        "exploit": exploit("condottiere", "random", 512, games=4, quiet=True, overrides=SMALL),
        "suite": score_suite("random"),
    }
    for name, gymnasium_id in GYM_IDS.items():
        game = played(name, 25, num_players=3, rules="rulebook")
        later = sellsword.from_position(game.position())
        later.apply(later.legal_actions()[0])
        later.forfeit()
        plain = {"position": game.position(), "record": game.record(), "record-without-seed": later.record()}
        for kind, data in plain.items():
            Path(f"{name}-{kind}.json").write_text(json.dumps(data))
        Path(f"{name}-spec.json").write_text(gymnasium.spec(gymnasium_id).to_json())
        play = start_python(*CLI, "play", name, "--seed", 1, "--save", f"{name}-saved.json", cwd=".")
        play.communicate("1\n1\n1\nquit\n")
        results[f"{name}-eval"] = evaluate(name, "ppo", games=4)
        run = train(f"{name}-quick", "whole", quiet=True, total_steps=256, **SMALL, **EVERY_PART)
        run.checkpoint.rename(f"{name}.safetensors")
        (run.folder / "config.toml").replace("recipe.toml")
        shutil.rmtree(run.folder)
        store_unfinished_run(name, f"{name}-run", opponents=["snapshots"], **EVERY_PART)
    store_unfinished_run("condottiere", "bare-names-run", opponents=["ppo", "heuristic"], baselines=["ppo"])
    settings = {**SMALL, "total_steps": 320, "opponents": "ppo", "eval_games": 4}
    sweep("condottiere-quick", "sweep", quiet=True, seed=[0, 1], **settings)
    for kind, result in results.items():
        Path(f"{kind}-result.json").write_text(result.model_dump_json())
    for lock in list(Path().rglob(".lock")):
        shutil.rmtree(lock.with_name("tensorboard"))  # Its files are named after the machine.
        lock.unlink()


if __name__ == "__main__":
    release = ROOT / "tests" / "releases" / sys.argv[1]
    (release / "files").mkdir()
    with chdir(release / "files"):
        store_files()
    output = {part: output_of_part(release, part) for part in output_of_part(release)}
    (release / "output").mkdir()
    for part, found in output.items():
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
        (release / "output" / f"{part}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
