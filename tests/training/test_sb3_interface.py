"""What a user of Stable-Baselines3 asks of a `SelfPlayPPO` is done, or refused."""

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.logger import HParam
from stable_baselines3.common.vec_env import VecNormalize

from sellsword import InputError
from sellsword_training import SB3VecEnv, SelfPlayPPO
from tests.training.runs import MODEL


def model_of(name="condottiere", **settings):
    return SelfPlayPPO({"game": name, **MODEL}, **settings)


def are_alike(one, other):
    return all(map(torch.equal, one.network.parameters(), other.network.parameters()))


def test_a_loaded_model_counts_on_and_keeps_its_earlier_checkpoints(name, tmp_path):
    model_of(name).learn(512, CheckpointCallback(8, tmp_path))
    earlier = {file: file.read_bytes() for file in tmp_path.iterdir()}
    model = SelfPlayPPO.load(tmp_path / "rl_model_512_steps.zip", env=None, device="cpu")
    model.learn(512, CheckpointCallback(8, tmp_path), reset_num_timesteps=False)
    assert all(file.read_bytes() == content for file, content in earlier.items())
    assert (model.num_timesteps, model.agent().steps, len(list(tmp_path.iterdir()))) == (1024, 1024, 4)


def test_a_teacher_that_is_given_to_a_loaded_model_is_asked(tmp_path):
    file = model_of().learn(512).save(tmp_path / "model")
    model = SelfPlayPPO.load(file, teacher="heuristic", device="cpu").learn(256, log_interval=None)
    assert "train/teacher_loss" in model.logger.name_to_value


@pytest.mark.parametrize("calls", [1, 4, 8])
def test_the_same_snapshots_are_taken_however_often_learn_is_called(name, calls):
    model = model_of(name)
    for _ in range(calls):
        model.learn(2048 // calls, reset_num_timesteps=False)
    assert list(model.collector.opponents.league.snapshots) == [512, 1024, 1536]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (lambda model: model.set_env(SB3VecEnv(model.spec, 32)), "own set_opponents"),
        (lambda model: setattr(model, "env", VecNormalize(model.env)), "own set_opponents"),
        (lambda model: SelfPlayPPO.load("model", model.env), "own set_opponents"),
        (lambda model: model.env.set_opponents("random"), "own set_opponents"),
        (lambda model: model.get_env().env_method("set_opponents", "random"), "own set_opponents"),
        (lambda model: model.env.get_attr("set_opponents")[0]("random"), "own set_opponents"),
        (lambda model: model.env.set_options({"num_players": 3}), "the game's options"),
        (lambda model: model.set_random_seed(7), "seed="),
        (lambda model: setattr(model, "seed", 7), "seed="),
        (lambda model: setattr(model, "n_envs", 7), "tables="),
        (lambda model: setattr(model, "device", "cuda"), "device="),
        (lambda model: setattr(model, "policy", model_of().policy), "network="),
        (lambda model: setattr(model, "use_sde", True), "continuous"),
        (lambda model: model.save("model", include=["env"]), "can't exclude or include"),
        (lambda model: model.rollout_buffer.compute_returns_and_advantage(0, 0), "change them"),
    ],
)
def test_a_change_that_training_would_not_heed_is_refused_with_advice(name, change, advice):
    with pytest.raises(InputError, match=advice):
        change(model_of(name))


@pytest.mark.parametrize(
    ("attribute", "setting", "value"),
    [
        ("learning_rate", "learning_rate", 0.01),
        ("n_steps", "rollout_steps", 4),
        ("batch_size", "minibatch", 16),
        ("n_epochs", "epochs", 2),
        ("gamma", "gamma", 0.5),
        ("gae_lambda", "gae_lambda", 0.5),
        ("clip_range", "clip_range", 0.001),
        ("vf_coef", "value_weight", 2.0),
        ("max_grad_norm", "max_grad_norm", 0.01),
    ],
)
def test_an_attribute_that_is_set_acts_as_the_recipes_setting(name, attribute, setting, value):
    setattr(model := model_of(name), attribute, value)
    assert are_alike(model.learn(512), model_of(name, **{setting: value}).learn(512))
    assert not are_alike(model, model_of(name).learn(512))


def test_set_parameters_takes_what_save_and_get_parameters_gave(name, tmp_path):
    trained = model_of(name).learn(256)
    trained.save(tmp_path / "model")
    for source in (str(tmp_path / "model"), tmp_path / "model.zip", trained.get_parameters()):
        (other := model_of(name, seed=1)).set_parameters(source)
        assert are_alike(other, trained)
    with pytest.raises(InputError, match="another network"):
        model_of(name, trunk=[4]).set_parameters(tmp_path / "model")


class Calling(BaseCallback):
    def __init__(self, on_step=lambda own: None, on_rollout_end=lambda own: None):
        super().__init__()
        self.at_step, self.at_end = on_step, on_rollout_end

    def _on_step(self):
        self.at_step(self)
        return True

    def _on_rollout_end(self):
        self.at_end(self)


@pytest.mark.parametrize("key", ["rewards", "actions", "dones"])
def test_a_callbacks_change_to_a_step_is_refused(name, key):
    with pytest.raises(InputError, match=f"changed the {key}"):
        model_of(name).learn(256, Calling(lambda own: own.locals[key].fill(-1)))


def test_a_callback_can_change_a_rollouts_advantages_and_not_what_would_be_lost(name):
    def zeroing(column):
        return Calling(on_rollout_end=lambda own: getattr(own.model.rollout_buffer, column).fill(0))

    assert not are_alike(model_of(name).learn(256, zeroing("advantages")), model_of(name).learn(256))
    for column in ("rewards", "observations"):
        with pytest.raises(ValueError, match="read-only"):
            model_of(name).learn(256, zeroing(column))


def test_each_table_has_an_info_of_its_own(name):
    counts = set()
    model_of(name).learn(64, (Calling(lambda own: counts.add(len(set(map(id, own.locals["infos"]))))),))
    assert counts == {32}


def test_the_stock_model_keeps_what_was_hidden_too(name):
    decisions = model_of(name).learn(256).rollout_buffer.decisions
    assert np.any(decisions.hidden[:, 0], axis=1).all()


def test_the_learning_rate_can_be_logged_as_a_hyperparameter(tmp_path):
    def note(own):
        settings = HParam({"rate": own.model.learning_rate}, {"train/loss": 0.0})
        own.logger.record("settings", settings, exclude=("stdout", "log", "json", "csv"))

    model = model_of(learning_rate=0.001, tensorboard_log=str(tmp_path)).learn(256, Calling(note))
    assert model.learning_rate == 0.001


def test_a_device_may_be_torchs_own_object():
    assert model_of(device=torch.device("cpu")).recipe.device == "cpu"
