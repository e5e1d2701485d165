"""Play the product and a slow model of its rules side by side, and compare them at every step.

A model has `legal_actions()` (a set of names), `apply(name, outcomes)`, `position()`, `returns()`,
`result()` (None until the end) and `events` (a set). Positions and results are compared on the model's keys.
"""

import pytest

import sellsword
from tests.oracle.chance import apply_and_watch


def legal_names(game):
    return [game.action_name(action) for action in game.legal_actions()]


def noisy_heuristic(noise, rng):
    """A policy that acts at random with chance `noise`, else as `heuristic`. `rng` is a NumPy Generator."""
    agent = sellsword.load_agent("heuristic")

    def choose(game):
        if rng.random() < noise:
            names = legal_names(game)
            return names[rng.integers(len(names))]
        return game.action_name(agent.act(game.turn(), rng))

    return choose


def play_in_lockstep(game, model, choose, also_compare=None):
    """Play to the end, and return the actions played. `also_compare(game, model)` adds more checks."""
    played, start = [], game.position()
    try:
        while True:
            compare(game, model)
            if also_compare:
                also_compare(game, model)
            if game.is_over:
                return played
            played.append(choose(game))
            model.apply(played[-1], apply_and_watch(game, played[-1]))
    except Exception as error:
        error.add_note(f"from the position {start}\nafter the actions {played}\nat {game.position()}")
        raise


def compare(game, model):
    assert_same("position", game.position(), model.position())
    assert_same("result", game.result, model.result())
    legal, expected = set(legal_names(game)), model.legal_actions()
    assert legal == expected, f"only the product allows {legal - expected}, only the model {expected - legal}"
    returns, expected = game.returns, model.returns()
    assert returns == expected or returns == pytest.approx(expected), f"returns {returns}, not {expected}"


def assert_same(what, product, model):
    if product is None or model is None:
        assert product is model, f"{what}: the product has {product}, the model {model}"
        return
    for key, value in model.items():
        assert product[key] == value, f"{what}[{key!r}]: the product has {product[key]}, the model {value}"
