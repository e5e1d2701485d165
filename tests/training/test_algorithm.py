"""`SelfPlayPPO`: what it learns from, and that it is a MaskablePPO."""

import copy
import gc
import pickle
import weakref

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common import callbacks
from stable_baselines3.common.logger import configure
from stable_baselines3.common.torch_layers import FlattenExtractor

import sellsword
from sellsword.seating.line_up import CALLER
from sellsword_training import SB3VecEnv, SelfPlayPPO
from sellsword_training.ppo.frozen import TorchAgent
from sellsword_training.ppo.optimiser import orthogonalised
from tests.helpers import EVERY_PART, GYM_IDS
from tests.training.runs import MODEL


def model_of(name, kind=SelfPlayPPO, **settings):
    return kind({"game": name, **MODEL, "total_steps": 10**5}, **settings)


def update(model):
    model.after_update = lambda: False
    return model.learn(reset_num_timesteps=False)


def next_minibatch(model, steps=8):
    """All of the next rollout."""
    model.rollout_buffer.fill(model.collector.collect(model.policy.in_numpy, steps))
    return next(model.rollout_buffer.get())


@pytest.mark.parametrize("parts", [{}, EVERY_PART])
def test_before_the_first_gradient_step_every_ratio_is_one_carried_ones_included(name, parts):
    model = update(model_of(name, learning_rate=0.05, **parts))
    assert len(model.state_dict()[0]["carried"]["actions"]) > 0
    rows = next_minibatch(model)
    _, log_probs, _ = model.policy.evaluate_actions(rows.observations, rows.actions, rows.masks)
    assert log_probs.detach().numpy() == pytest.approx(rows.log_probs.numpy(), abs=1e-5)
    assert (rows.masks.sum(dim=1) > 1).all()


@pytest.mark.parametrize(
    "extra", [{}, {"clip_range_vf": 0.01, "normalize_advantage": False}, {"target_kl": 1e-3}]
)
def test_one_update_with_the_stock_loss_is_that_of_sb3_contrib_with_its_own_policy_and_buffer(name, extra):
    shape = {"trunk": [], "policy_layers": [8], "value_layers": [4], "optimiser": "adam"}
    ours = model_of(name, **shape, epochs=4, minibatch=4096, learning_rate=0.02, clip_range=0.05)
    vars(ours).update(extra)
    rows = next_minibatch(ours, 40)
    settings = {key: getattr(ours, key) for key in ("n_epochs", "ent_coef", "vf_coef", "max_grad_norm")}
    theirs = MaskablePPO(
        MaskableActorCriticPolicy,
        gymnasium.make(GYM_IDS[name]),
        learning_rate=0.02,
        n_steps=len(rows),
        batch_size=len(rows),
        clip_range=0.05,
        device="cpu",
        policy_kwargs={"net_arch": {"pi": [8], "vf": [4]}, "activation_fn": torch.nn.ReLU},
        **settings,
        **extra,
    )
    assert isinstance(theirs.policy.features_extractor, FlattenExtractor)
    before = copy.deepcopy(ours.network.state_dict())
    theirs.policy.load_state_dict(before)
    buffer = theirs.rollout_buffer
    for column in ("observations", "actions", "action_masks", "log_probs", "values", "advantages", "returns"):
        getattr(buffer, column)[:] = getattr(rows, column).reshape(getattr(buffer, column).shape).numpy()
    buffer.full = True

    for model in (ours, theirs):
        model.set_logger(configure(format_strings=[]))
        model.train()
    for key, weights in theirs.policy.state_dict().items():
        assert torch.allclose(ours.network.state_dict()[key], weights, atol=2e-4), key
        assert not torch.allclose(before[key], weights, atol=2e-3), key
    for figure in (
        "policy_gradient_loss",
        "value_loss",
        "entropy_loss",
        "clip_fraction",
        "explained_variance",
    ):
        own, stock = (model.logger.name_to_value[f"train/{figure}"] for model in (ours, theirs))
        assert own == pytest.approx(stock, abs=1e-3), figure


def test_a_checkpoint_gives_the_trained_policy_and_its_value_without_the_secrets(name, tmp_path):
    model = update(model_of(name, learning_rate=0.05, policy_layers=[8], **EVERY_PART))
    agent, rows = sellsword.load_agent(model.save(tmp_path / "model")), next_minibatch(model)
    seen, secrets = rows.observations.numpy(), rows.secrets.numpy()
    logits, informed_values = model.policy.in_numpy(seen, None, secrets=secrets)
    blind_values = model.policy.in_numpy(seen, None, secrets=0 * secrets)[1]
    assert agent.logits(seen) == pytest.approx(logits, abs=1e-4)
    assert agent.values(seen) == pytest.approx(blind_values, abs=1e-4)
    assert informed_values != pytest.approx(blind_values, abs=1e-3)


def test_a_frozen_network_gives_the_same_numbers_in_torch_as_it_does_beside_a_gpu(name):
    agent = sellsword.load_agent("ppo-v0", name)
    seen = sellsword.Batch(name, 8, seed=0).observations
    in_torch = TorchAgent(agent, torch.device("cpu"))
    assert in_torch.logits(seen) == pytest.approx(agent.logits(seen), abs=1e-3)
    assert in_torch.values(seen) == pytest.approx(agent.values(seen), abs=1e-3)


def test_a_changed_built_in_network_is_not_saved_as_another(name, tmp_path):
    model = model_of(name)
    model.network.features_extractor.layers[1] = torch.nn.Sigmoid()
    with pytest.raises(sellsword.InputError, match="would play otherwise"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_loss_of_ones_own_is_what_is_learnt_and_it_gets_what_was_hidden():
    class OnlyBelief(SelfPlayPPO):
        def loss(self, minibatch):
            layout = self.spec.layout
            own, others = layout.split(minibatch.observations), layout.split(minibatch.hidden)
            assert torch.equal(others["hand_size"][:, 0, 0], own["hand_size"][:, 1])
            assert not torch.equal(others["hand"][:, 0], own["hand"]) and not minibatch.hidden[:, 1:].any()
            self.record(belief=(error := self.network(minibatch.observations)[1].sub(3).square().mean()))
            return error

    model = model_of("condottiere", OnlyBelief, num_players=2, learning_rate=0.03)
    policy_before = model.network.action_net.weight.clone()
    model.learn(4096, log_interval=None)
    assert model.logger.name_to_value["train/belief"] < 0.5
    assert torch.equal(model.network.action_net.weight, policy_before)


def test_a_loss_that_gives_nan_is_named_as_a_cause():
    class Broken(SelfPlayPPO):
        def loss(self, minibatch):
            return super().loss(minibatch) * torch.nan

    with pytest.raises(ValueError, match="diverged after 0 steps: see if your loss gives NaN"):
        update(model_of("condottiere", Broken))


def test_predict_takes_one_observation_or_many_and_heeds_the_masks(name):
    model, batch = update(model_of(name)), sellsword.Batch(name, 64, seed=0)
    assert isinstance(model, MaskablePPO)
    actions, _ = model.predict(batch.observations, action_masks=batch.masks)
    assert batch.are_legal(actions).all()
    best = sellsword.load_agent(model.agent(), greedy=True).act(batch.game(0).turn())
    assert model.predict(batch.observations[0], action_masks=batch.masks[0], deterministic=True)[0] == best
    values = model.policy.predict_values(torch.from_numpy(batch.observations)).detach().numpy()
    assert values[:, 0] == pytest.approx(model.agent().values(batch.observations), abs=1e-4)


def test_stock_callbacks_and_loggers_work_and_nothing_is_pickled(name, tmp_path, monkeypatch):
    monkeypatch.setattr(pickle, "dumps", None)
    monkeypatch.setattr(torch, "save", None)
    model = model_of(name, max_steps=20)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    judge = MaskableEvalCallback(
        SB3VecEnv(name, 2, seed=0), eval_freq=16, n_eval_episodes=2, best_model_save_path=tmp_path, verbose=0
    )
    model.learn(1024, [callbacks.CheckpointCallback(32, tmp_path), judge, callbacks.LogEveryNTimesteps(512)])
    columns = (tmp_path / "progress.csv").read_text().splitlines()[0].split(",")
    assert {"eval/mean_reward", "rollout/ep_len_mean", "time/fps", "train/value_loss"} <= set(columns)
    assert sellsword.load_agent(tmp_path / "best_model.safetensors").steps in (512, 1024)
    loaded = SelfPlayPPO.load(tmp_path / "rl_model_1024_steps.zip")
    saved = sellsword.load_agent(tmp_path / "rl_model_1024_steps.safetensors")
    seen = model.collector.batch.observations
    assert loaded.agent().logits(seen) == pytest.approx(saved.logits(seen)) and loaded.recipe.tables == 32


def test_a_callback_stops_learning_at_once_and_learning_can_go_on(name):
    model = model_of(name, max_steps=3)
    before = copy.deepcopy(model.network.state_dict())
    model.learn(callback=callbacks.StopTrainingOnMaxEpisodes(2))
    assert model.num_timesteps == 6 * 32
    assert all(torch.equal(before[key], weights) for key, weights in model.network.state_dict().items())
    assert model.learn(512, reset_num_timesteps=False).num_timesteps == 6 * 32 + 512
    assert (model.learn(1024).num_timesteps, model.steps) == (1024, 6 * 32 + 512 + 1024)


def test_a_model_is_seeded_and_leaves_the_callers_generators_alone(name):
    state = torch.get_rng_state()
    one, same, other = (model_of(name, seed=seed).learn(512).network.value_net.weight for seed in (1, 1, 2))
    assert torch.equal(one, same) and not torch.equal(one, other)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_line_up_holds_for_a_whole_game_while_snapshots_join(name):
    settings = {"opponent_share": 0.7, "num_players": 2, "rollout_steps": 1, "snapshot_every": 1500}
    model = model_of(name, opponents=["heuristic", "snapshots"], **settings)
    pool, by_game = model.collector.opponents, {}

    def check():
        for seed, line_up in zip(
            pool.batch.seeds.tolist(), pool.line_up.by_seat[:, :2].tolist(), strict=True
        ):
            assert by_game.setdefault(seed, line_up) == line_up
            assert CALLER in line_up
        return True

    model.after_update = check
    model.learn(200 * 32)
    assert {CALLER, 0, 1} <= {max(line_up) for line_up in by_game.values()}


def test_a_snapshot_leaves_memory_once_it_has_left_the_pool_and_the_tables(name):
    settings = {"opponent_share": 1, "snapshot_every": 1, "pool_snapshots": 2, "max_steps": 30}
    model, taken = model_of(name, **settings), []
    pool = model.collector.opponents
    for _ in range(20):
        update(model)
        taken.append(weakref.ref(pool.line_up.agents[-1]))
        assert all(pool.line_up.agents[place] for place in set(pool.line_up.by_seat.flat) - {CALLER})
    gc.collect()
    assert 2 < sum(snapshot() is not None for snapshot in taken) == len(pool.league.snapshots) < 8


def test_tables_share_out_the_mix_and_follow_the_curriculum():
    stages = [{"until": 0.1, "options": {"difficulty": "easy"}}]
    model = model_of("samurai_spirit", mix={"num_players": [2, 3]}, curriculum=stages, total_steps=8192)

    def tables():
        games = map(model.collector.batch.game, range(32))
        return {(game.num_players, game.options.difficulty) for game in games}

    assert tables() == {(2, "easy"), (3, "easy")}
    model.learn()
    assert tables() == {(2, "normal"), (3, "normal")}


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_muon_evens_out_the_singular_values(shape, rng):
    matrix = rng.normal(size=shape) * np.geomspace(1, 20, shape[1])
    singular = torch.linalg.svdvals(orthogonalised(torch.tensor(matrix)))
    assert 0.6 < singular.min() <= singular.max() < 1.3
