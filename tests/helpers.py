"""What tests of several parts share."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

import sellsword
from sellsword.agents.networks.architecture import Layer, Network
from sellsword.agents.networks.checkpoint import save_checkpoint
from sellsword_training.recipes.request import read_request
from sellsword_training.recipes.resolve import resolve

ROOT = Path(__file__).parents[1]
GAMES = ("condottiere", "samurai_spirit")
GYM_IDS = {"condottiere": "sellsword/Condottiere-v0", "samurai_spirit": "sellsword/SamuraiSpirit-v0"}
OTHERS = {"condottiere": "opponents", "samurai_spirit": "teammates"}
COMMAND = [sys.executable, "-m", "sellsword_training.cli"]

# A run of a second or so.
TINY = {
    "total_steps": 2048,
    "tables": 32,
    "rollout_steps": 8,
    "minibatch": 64,
    "trunk": [16],
    "device": "cpu",
    "threads": 1,
    "snapshot_every": 512,
    "eval_every": 1024,
    "eval_games": 8,
    "final_eval_games": 8,
}
# Every optional part of the network, and of the update.
EVERY_PART = {
    "seat_encoder": 4,
    "blocks": 2,
    "value_layers": [8],
    "critic_sees": ["to_act"],
    "learn_share": 0.5,
}


def as_flags(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def recipe_of(config, **changes):
    return resolve(read_request(config, changes))


def random_legal(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def first_legal(observations, masks, rng):
    return masks.argmax(axis=1)


def played(name, steps, seed=0, **options):
    """A game after up to `steps` decisions of the heuristic."""
    game, agent = sellsword.new_game(name, seed, **options), sellsword.load_agent("heuristic")
    while game.steps < steps and not game.is_over:
        game.apply(agent.act(game.turn()))
    return game


def write_random_checkpoint(path, spec, seed=0):
    rng = np.random.default_rng(seed)

    def layers(*sizes):
        return [
            Layer(rng.normal(0, 0.2, (outputs, inputs)).astype(np.float32), np.zeros(outputs, np.float32))
            for inputs, outputs in pairwise(sizes)
        ]

    network = Network(layers(spec.layout.size, 8), layers(8, len(spec.actions)), layers(8, 1), "relu")
    save_checkpoint(path, spec, network)
    return path


def start_python(*arguments, cwd=ROOT, **environment):
    command = [sys.executable, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=cwd, env={**os.environ, **environment}, text=True, **pipes)


def output_of(process):
    out, err = process.communicate(timeout=900)
    assert process.returncode == 0, err
    return out.strip()


def run_python(*arguments, **keywords):
    return output_of(start_python(*arguments, **keywords))
