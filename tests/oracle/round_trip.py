"""A check that every position of a game, however the game ends, is read back as the same table."""

import numpy as np

import sellsword


def assert_round_trips(game):
    position = game.position()
    loaded = sellsword.from_position(position)
    assert loaded.position() == position
    assert (loaded.result, loaded.legal_actions()) == (game.result, game.legal_actions())
    assert np.array_equal(loaded.observation(1), game.observation(1)), position


def assert_games_round_trip(name, steps, variants):
    """Play a batch, from well to carelessly. Check each game that ends, and one in progress at each step."""
    options = {key: [variant[key] for variant in variants] for key in variants[0]}
    batch, rng = sellsword.Batch(name, len(variants), seed=0, **options), np.random.default_rng(0)
    agents, endings = [sellsword.load_agent(agent) for agent in ("random", "heuristic")], []
    for _ in range(steps):
        careless = rng.random(len(batch)) < np.resize([0, 0.1, 0.3, 0.6, 1], len(batch))
        batch.step(np.where(careless, *(agent.act_batch(batch.turns(), rng) for agent in agents)))
        for row in np.flatnonzero(batch.terminated | batch.truncated):
            assert_round_trips(batch.final_game(row))
            endings.append(batch.final_game(row).result)
        game = batch.game(rng.integers(len(batch)))
        assert_round_trips(game)
        game.forfeit()
        assert_round_trips(game)
    return endings
