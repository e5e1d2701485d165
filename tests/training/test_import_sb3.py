import gymnasium
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

from sellsword import InputError, load_agent
from sellsword_training import SB3VecEnv, import_sb3
from tests.helpers import GYM_IDS, played
from tests.play.games import add_newer_version


def saved_model(name, path, **policy):
    model = MaskablePPO(
        "MlpPolicy", gymnasium.make(GYM_IDS[name]), policy_kwargs=policy, seed=0, device="cpu"
    )
    model.policy.action_net.weight.data *= 200  # Far from uniform.
    model.save(path)
    return model


@pytest.mark.parametrize(
    "policy", [{}, {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [8, 8, 8], "vf": []}}]
)
def test_the_checkpoint_has_the_models_probabilities_and_values(name, policy, tmp_path):
    model = saved_model(name, tmp_path / "model.zip", **policy)
    with pytest.warns(UserWarning, match="only a file that you trust"):
        agent = load_agent(import_sb3(tmp_path / "model.zip"), game=name)
    for steps in range(6):
        turn = played(name, steps).turn()
        observation = torch.tensor(turn.observation[None])
        chances = model.policy.get_distribution(observation, turn.mask).distribution.probs[0].tolist()
        expected = {turn.action_name(action): chances[action] for action in turn.legal_actions()}
        assert agent.probabilities(turn) == pytest.approx(expected, abs=1e-5)
        assert agent.value(turn) == pytest.approx(model.policy.predict_values(observation).item(), abs=1e-5)


@pytest.mark.filterwarnings("ignore:Reading an SB3")
def test_what_cannot_be_imported_is_refused(tmp_path):
    saved_model("condottiere", tmp_path / "plain.zip")
    saved_model("condottiere", tmp_path / "gelu.zip", activation_fn=torch.nn.GELU)
    (tmp_path / "notes.txt").write_text("text")
    for arguments, complaint in [
        ([tmp_path / "gelu.zip"], "ReLU or Tanh"),
        ([tmp_path / "notes.txt"], "not a .zip"),
        ([tmp_path / "plain.zip", None, "samurai_spirit"], "samurai_spirit"),
        ([tmp_path / "plain.zip", tmp_path / "notes.txt"], "already exists"),
        ([tmp_path / "plain.zip", tmp_path / "notes.txt" / "out.safetensors"], "can't write"),
    ]:
        with pytest.raises(InputError, match=complaint):
            import_sb3(*arguments)
    assert not list(tmp_path.glob("*.safetensors"))


@pytest.mark.filterwarnings("ignore:Reading an SB3")
def test_an_extractor_that_changes_the_input_is_refused(name, tmp_path):
    class Centred(FlattenExtractor):
        def forward(self, observations):
            return 2 * super().forward(observations) - 1

    class Squashed(FlattenExtractor):
        def __init__(self, space):
            super().__init__(space)
            self.flatten = torch.nn.Sigmoid()

    for extractor in (Centred, Squashed):
        saved_model(name, tmp_path / "model.zip", features_extractor_class=extractor)
        with pytest.raises(InputError, match="extractor"):
            import_sb3(tmp_path / "model.zip")
    assert not list(tmp_path.glob("*.safetensors"))


@pytest.mark.filterwarnings("ignore:Reading an SB3")
def test_normalised_observations_are_refused_and_normalised_rewards_give_no_values(name, tmp_path):
    for norm_obs, objection in (
        (True, pytest.raises(InputError)),
        (False, pytest.warns(match="VecNormalize")),
    ):
        envs = VecNormalize(SB3VecEnv(name, 2, seed=0), norm_obs=norm_obs)
        MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1, seed=0, device="cpu").learn(64).save(
            tmp_path / "model.zip"
        )
        with objection:
            import_sb3(tmp_path / "model.zip")
        assert (tmp_path / "model.safetensors").exists() != norm_obs
    with pytest.raises(InputError, match="gives values"):
        load_agent(f"{tmp_path}/model.safetensors+lookahead")


@pytest.mark.filterwarnings("ignore:Reading an SB3")
def test_a_model_that_fits_two_versions_needs_its_game_named(name, tmp_path, monkeypatch):
    saved_model(name, tmp_path / "model.zip")
    add_newer_version(monkeypatch, name)
    with pytest.raises(InputError, match=f"{name}-v0 or {name}-v1"):
        import_sb3(tmp_path / "model.zip")
    assert load_agent(import_sb3(tmp_path / "model.zip", game=f"{name}-v0")).spec.version == 0
