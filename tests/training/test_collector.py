import gc
import weakref

import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

import sellsword
from sellsword.agents.checkpoint import save_checkpoint
from sellsword.agents.line_up import CALLER
from sellsword_training.ppo.algorithm import Trainer
from sellsword_training.ppo.optimiser import orthogonalised
from sellsword_training.recipe import parse_recipe
from tests.helpers import EVERY_PART, TINY


def trainer_of(name, agents=(), **settings):
    recipe = parse_recipe({"game": name, **TINY, "total_steps": 10**5}, settings, "test")
    return Trainer(recipe, [sellsword.load_agent(agent) for agent in agents], "cpu")


def as_tensors(experience):
    columns = (experience.observations, experience.actions, experience.masks.view(bool))
    return [torch.from_numpy(column[experience.closed]) for column in columns]


@pytest.mark.parametrize("parts", [{}, EVERY_PART])
def test_before_the_first_gradient_step_every_ratio_is_one_carried_ones_included(name, parts, rng):
    trainer = trainer_of(name, learning_rate=0.05, **parts)
    trainer.update()
    assert len(trainer.collector.carried["actions"]) > 0
    experience, _ = trainer.collector.collect(8, 0.0, rng)
    _, log_probs, _ = trainer.learner.policy.evaluate_actions(*as_tensors(experience))
    assert log_probs.detach().numpy() == pytest.approx(experience.log_probs[experience.closed], abs=1e-5)
    assert (experience.masks[experience.closed].sum(axis=1) > 1).all()


def test_the_lean_policy_and_the_numpy_network_give_stable_baselines_numbers(name, rng):
    trainer = trainer_of(name, policy_layers=[8], value_layers=[4], learning_rate=0.05)
    trainer.update()
    policy, inputs = trainer.learner.policy, as_tensors(trainer.collector.collect(8, 0.0, rng)[0])
    with torch.no_grad():
        theirs = MaskableActorCriticPolicy.evaluate_actions(policy, *inputs)
        for own, inherited in zip(policy.evaluate_actions(*inputs), theirs, strict=True):
            assert torch.allclose(own, inherited.flatten(), atol=1e-5)
        logits, values = policy.logits_and_values(inputs[0])
    network = trainer.agent().network
    assert network.logits(inputs[0].numpy()) == pytest.approx(logits.numpy(), abs=1e-4)
    assert network.values(inputs[0].numpy()) == pytest.approx(values.numpy(), abs=1e-4)


def test_a_checkpoint_gives_the_trained_policy_and_its_value_without_the_secrets(name, tmp_path, rng):
    trainer = trainer_of(name, learning_rate=0.05, **EVERY_PART)
    trainer.update()
    save_checkpoint(tmp_path / "agent.safetensors", trainer.recipe.spec, trainer.agent().network)
    network, seen = sellsword.load_agent(tmp_path).network, trainer.recipe.spec.layout.size
    inputs = as_tensors(trainer.collector.collect(8, 0.0, rng)[0])[0].numpy()
    logits, informed_values = trainer.learner.logits_and_values(inputs)
    inputs[:, seen:] = 0
    blind_values = trainer.learner.logits_and_values(inputs)[1]
    assert network.logits(inputs[:, :seen]) == pytest.approx(logits, abs=1e-4)
    assert network.values(inputs[:, :seen]) == pytest.approx(blind_values, abs=1e-4)
    assert informed_values != pytest.approx(blind_values, abs=1e-3)


def test_the_critic_sees_the_other_hands_clockwise_and_nothing_of_absent_seats(rng):
    settings = {"critic_sees": "hand", "value_layers": [4], "mix": {"num_players": [2, 5]}}
    trainer = trainer_of("condottiere", **settings)
    games, layout = [trainer._batch.game(table) for table in range(32)], trainer.recipe.spec.layout
    inputs = trainer.collector.collect(1, 0.0, rng)[0].observations
    for game, secrets in zip(games, inputs[:32, layout.size :].reshape(32, 5, -1), strict=True):
        others = np.roll(range(game.num_players), -game.current_seat)[1:]
        assert np.array_equal(
            secrets[: len(others)], [game.observation(s)[layout.slices["hand"]] for s in others]
        )
        assert not secrets[len(others) :].any()


def test_a_learn_share_keeps_the_largest_advantages_of_either_sign(name, rng):
    experience, _ = trainer_of(name).collector.collect(8, 0.0, rng)
    kept = experience.with_largest_advantages(0.25).closed
    sizes = np.abs(experience.advantages)
    assert len(kept) == pytest.approx(len(experience.closed) / 4, abs=2)
    assert sizes[kept].min() > sizes[np.setdiff1d(experience.closed, kept)].max()
    assert np.array_equal(experience.with_largest_advantages(1).closed, experience.closed)


def test_a_line_up_holds_for_a_whole_game_while_snapshots_join(name):
    settings = {"opponent_share": 0.7, "num_players": 2, "rollout_steps": 1, "snapshot_every": 1500}
    trainer = trainer_of(name, ["heuristic"], **settings)
    pool, by_game = trainer.opponents, {}
    for _ in range(200):
        for seed, line_up in zip(
            pool.batch.seeds.tolist(), pool.line_up.by_seat[:, :2].tolist(), strict=True
        ):
            assert by_game.setdefault(seed, line_up) == line_up
            assert CALLER in line_up
        trainer.update()
    assert {CALLER, 0, 1} <= {max(line_up) for line_up in by_game.values()}


def test_a_snapshot_leaves_memory_once_it_has_left_the_pool_and_the_tables(name):
    settings = {"opponent_share": 1, "snapshot_every": 1, "pool_snapshots": 2, "max_steps": 30}
    trainer, taken = trainer_of(name, **settings), []
    pool = trainer.opponents
    for _ in range(20):
        trainer.update()
        taken.append(weakref.ref(pool.line_up.agents[-1]))
        assert all(pool.line_up.agents[place] for place in set(pool.line_up.by_seat.flat) - {CALLER})
    gc.collect()
    assert 2 < sum(snapshot() is not None for snapshot in taken) == len(pool.snapshots) < 8


def test_each_entry_of_the_opponents_is_equally_likely_even_if_listed_twice(rng):
    twice, once, snapshot = (sellsword.load_agent("random") for _ in range(3))
    entries = ["twice", "twice", "once", "snapshots", "snapshots", "snapshots"]
    trainer = trainer_of(
        "condottiere", [twice, twice, once], opponents=entries, opponent_share=1, tables=3000
    )
    trainer.opponents.add_snapshot(1, snapshot)
    trainer.opponents.draw_line_ups(np.arange(3000), rng)
    shares = np.bincount(trainer.opponents.line_up.by_seat.max(axis=1)) / 3000
    assert shares == pytest.approx([2 / 6, 1 / 6, 3 / 6], abs=0.03)


def test_shaping_pays_in_training_only(rng):
    trainer = trainer_of("samurai_spirit")
    for shaping in (0.0, 1.0):
        trainer.collector.collect(8, shaping, rng)
        assert trainer.collector._trajectories.rewards[: trainer.collector._trajectories.size].any() == bool(
            shaping
        )
        assert not trainer._batch.rewards.any()


def test_stage_reward_pays_for_each_new_round_and_not_for_a_new_game(rng):
    shape = {"seat_encoder": 32, "trunk": [160], "blocks": 2}
    trainer = trainer_of("samurai_spirit", stage_reward=0.25, rollout_steps=200, **shape)
    trainer.learner.policy.take_weights(sellsword.load_agent("ppo-v0", "samurai_spirit").network)
    experience, _ = trainer.collector.collect(200, 0.0, rng)
    trajectories, places = trainer.collector._trajectories, experience.closed
    rounds = experience.observations[:, trainer.recipe.spec.layout.slices["round_number"]].argmax(axis=1)
    rewards, after = trajectories.rewards[places], trajectories._next[places]
    goes_on = after >= 0
    assert (rewards[goes_on] == 0.25 * (rounds[after] - rounds[places])[goes_on]).all()
    assert (set(rewards[goes_on]), set(rewards[~goes_on])) == ({0, 0.25}, {0, 1})


def test_tables_share_out_the_mix_and_follow_the_curriculum():
    stages = [{"until": 0.1, "options": {"difficulty": "easy"}}]
    trainer = trainer_of("samurai_spirit", mix={"num_players": [2, 3]}, curriculum=stages, total_steps=8192)

    def tables():
        games = map(trainer._batch.game, range(32))
        return {(game.num_players, game.options.difficulty) for game in games}

    assert tables() == {(2, "easy"), (3, "easy")}
    while not trainer.is_finished:
        trainer.update()
    assert tables() == {(2, "normal"), (3, "normal")}


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_muon_evens_out_the_singular_values(shape, rng):
    matrix = rng.normal(size=shape) * np.geomspace(1, 20, shape[1])
    singular = torch.linalg.svdvals(orthogonalised(torch.tensor(matrix)))
    assert 0.6 < singular.min() <= singular.max() < 1.3
