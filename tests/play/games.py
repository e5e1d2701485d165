"""Seeded games to look at."""

import dataclasses
from collections.abc import Iterator

import numpy as np

import sellsword
from sellsword.agents.networks.architecture import Layer, Network
from sellsword.agents.networks.checkpoint import save_checkpoint
from sellsword.engine.registry import GAMES as SPECS
from sellsword.engine.registry import find_game

GAMES = ("condottiere", "samurai_spirit")


def decisions(name, seed, agent="heuristic", **options) -> Iterator[tuple[sellsword.State, int]]:
    """Each position of a game, and the action that is then played."""
    game, player = sellsword.new_game(name, seed, **options), sellsword.load_agent(agent)
    rng = np.random.default_rng(seed)
    while not game.is_over:
        action = player.act(game.turn(), rng)
        yield game.clone(), action
        game.apply(action)


def position(name, num_players=2, **fields):
    return sellsword.from_position({"game": name, "options": {"num_players": num_players}, **fields})


def finished(name, seed, **options):
    *_, (game, action) = decisions(name, seed, **options)
    game.apply(action)
    return game


def strip_to_text(monkeypatch, name="condottiere"):
    """Make a game like a user's own, with nothing for people. It needs no compiling of its own."""
    spec = dataclasses.replace(
        find_game(name),
        draw=None,
        narrate=None,
        phrase=None,
        highlights=None,
        annotate=None,
        glossary={},
        describe=None,
    )
    monkeypatch.setitem(SPECS, spec.id, spec)


def add_newer_version(monkeypatch, name):
    """With the same rules, so it needs no compiling of its own."""
    spec = dataclasses.replace(find_game(name), version=1)
    monkeypatch.setitem(SPECS, spec.id, spec)


def write_checkpoint(path, name, value):
    """It passes nine times as often as it does any other one thing."""
    spec = find_game(name)
    bias = np.zeros(len(spec.actions), np.float32)
    bias[spec.action_number("pass")] = np.log(9)
    policy = Layer(np.zeros((len(bias), spec.layout.size), np.float32), bias)
    critic = Layer(np.zeros((1, spec.layout.size), np.float32), np.full(1, value, np.float32))
    save_checkpoint(path, spec, Network([], [policy], [critic], "relu"))
