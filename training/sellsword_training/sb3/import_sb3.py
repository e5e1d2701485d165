"""`import_sb3`: a stock MaskablePPO model as a checkpoint."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from scipy import special
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from sellsword.agents.networks.agent import CheckpointAgent
from sellsword.agents.networks.checkpoint import save_checkpoint
from sellsword.engine.registry import GAMES, find_game
from sellsword.engine.starts import new_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import agree
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, check_writable, refuse_to_replace
from sellsword_training.sb3.weights import heads_of

TRUST_WARNING = "Reading an SB3 .zip runs the pickled code inside it. Import only a file that you trust."

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}
_TURNS_COMPARED, _TOLERANCE = 100, 2e-4


def import_sb3(model: PathLike, out: PathLike | None = None, game: str | GameSpec | None = None) -> Path:
    """Write a checkpoint with the action probabilities of a saved MaskablePPO that has an MLP policy.

    **The zip must be trusted**: reading it unpickles. The game is found from the model's spaces if not given.
    """
    source = as_path(model)
    if not zipfile.is_zipfile(source):
        raise InputError(f"{source} is not a .zip saved by MaskablePPO")
    target = source.with_suffix(".safetensors") if out is None else as_path(out)
    candidates = list(GAMES.values()) if game is None else [find_game(game)]
    check_writable(target)
    refuse_to_replace(target, "choose another --out")
    warnings.warn(TRUST_WARNING, stacklevel=2)
    policy, data = _read_policy(source)

    activation = _ACTIVATIONS.get(policy.activation_fn)
    if activation is None or type(policy.features_extractor).forward is not FlattenExtractor.forward:
        raise InputError(
            f"{source}: only an MlpPolicy with ReLU or Tanh and no features extractor can be imported"
        )
    found = (policy.observation_space.shape, policy.action_space)
    fitting = [
        spec for spec in candidates if found == ((spec.layout.size,), spaces.Discrete(len(spec.actions)))
    ]
    if len(fitting) != 1:
        ids = " or ".join(spec.id for spec in fitting or candidates)
        problem = f"could be {ids}: name one with --game" if fitting else f"is not {ids}"
        raise InputError(f"{source} takes {found[0]} and gives {found[1]}, which {problem}")
    _check_not_normalised(source, data)
    agent = CheckpointAgent(fitting[0], heads_of(policy, activation), str(target))
    _check_same_policy(source, policy, agent)
    config: dict[str, Any] = {"imported_from": source.name}
    if data.get("_last_original_obs") is not None:
        config["values_are_scaled"] = True
        problem = "was trained under VecNormalize, whose scale of rewards is not in the zip"
        warnings.warn(
            f"{source} {problem}. The checkpoint plays as the model does, but gives no values", stacklevel=2
        )
    save_checkpoint(target, agent.spec, agent.network, data["num_timesteps"], config)
    return target


def _check_not_normalised(source: Path, data: dict[str, Any]) -> None:
    """Look for `VecNormalize` in the last observations that the model was given: the zip holds no wrapper."""
    seen = data.get("_last_obs")
    if isinstance(seen, np.ndarray) and not ((seen >= 0) & (seen <= 1)).all():
        raise InputError(
            f"{source} was trained on observations outside the game's 0 to 1, as from VecNormalize. "
            "Its statistics are not in the zip, so no checkpoint could play as the model does"
        )


def _check_same_policy(source: Path, policy: MaskableActorCriticPolicy, agent: CheckpointAgent) -> None:
    """Compare the two in real games, as a user's subclass of any layer can change what the weights mean."""
    game, rng = new_game(agent.spec, 0), np.random.default_rng(0)
    seen = np.empty((_TURNS_COMPARED, agent.spec.layout.size), np.float32)
    for row in range(len(seen)):
        game = new_game(agent.spec, row) if game.is_over else game
        seen[row] = game.turn().observation
        game.apply(rng.choice(game.legal_actions()))
    with torch.no_grad():
        distribution: Any = policy.get_distribution(torch.from_numpy(seen))
        expected = distribution.distribution.logits, policy.predict_values(torch.from_numpy(seen))[:, 0]
    logits, values = agent.forward(seen)
    if not agree(map(np.asarray, expected), (special.log_softmax(logits, axis=1), values), _TOLERANCE):
        raise InputError(
            f"{source} would play differently as a checkpoint: its features extractor or another layer "
            "is not the stock one"
        )


def _read_policy(source: Path) -> tuple[MaskableActorCriticPolicy, dict[str, Any]]:
    """Read the policy without `MaskablePPO.load`, which would reseed the caller's global generators."""
    try:
        data, parameters, _ = load_from_zip_file(source, device="cpu")
        if not data or data["policy_class"] is not MaskableActorCriticPolicy:
            raise ValueError("its policy is not MaskablePPO's MlpPolicy")
        with torch.random.fork_rng(devices=[]):
            policy = MaskableActorCriticPolicy(
                data["observation_space"], data["action_space"], lambda _: 0.0, **data["policy_kwargs"]
            )
        policy.load_state_dict(parameters["policy"])  # type: ignore[arg-type]
        if not all(weights.isfinite().all() for weights in policy.parameters()):
            raise ValueError("its weights hold NaN or infinity")
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(f"can't import {source}: {error}") from error
    return policy.eval(), data
