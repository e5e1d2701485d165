import gymnasium
import pytest
import torch
from sb3_contrib import MaskablePPO

from sellsword import InputError, load_agent
from sellsword_training import import_sb3
from tests.helpers import GYM_IDS, played


def saved_model(name, path, **policy):
    model = MaskablePPO("MlpPolicy", gymnasium.make(GYM_IDS[name]), policy_kwargs=policy, seed=0)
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
    ]:
        with pytest.raises(InputError, match=complaint):
            import_sb3(*arguments)
    assert not list(tmp_path.glob("*.safetensors"))
