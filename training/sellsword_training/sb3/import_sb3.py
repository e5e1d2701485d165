"""`import_sb3`: a stock MaskablePPO model as a checkpoint."""

import warnings
import zipfile
from pathlib import Path

from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn, random

from sellsword.agents.checkpoint import save_checkpoint
from sellsword.engine.registry import GAMES, find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, refuse_to_replace
from sellsword_training.ppo.policy import to_network

TRUST_WARNING = "Reading an SB3 .zip runs the pickled code inside it. Import only a file that you trust."

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}


def import_sb3(model: PathLike, out: PathLike | None = None, game: str | GameSpec | None = None) -> Path:
    """Write a checkpoint with the action probabilities of a saved MaskablePPO that has an MLP policy.

    **The zip must be trusted**: reading it unpickles. The game is found from the model's spaces if not given.
    """
    source = as_path(model)
    if not zipfile.is_zipfile(source):
        raise InputError(f"{source} is not a .zip saved by MaskablePPO")
    target = source.with_suffix(".safetensors") if out is None else as_path(out)
    candidates = list(GAMES.values()) if game is None else [find_game(game)]
    refuse_to_replace(target, "choose another --out")
    warnings.warn(TRUST_WARNING, stacklevel=2)
    policy, steps = _read_policy(source)

    activation = _ACTIVATIONS.get(policy.activation_fn)
    if activation is None or not isinstance(policy.features_extractor, FlattenExtractor):
        raise InputError(
            f"{source}: only an MlpPolicy with ReLU or Tanh and no features extractor can be imported"
        )
    found = (policy.observation_space.shape, policy.action_space)
    fitting = [
        spec for spec in candidates if found == ((spec.layout.size,), spaces.Discrete(len(spec.actions)))
    ]
    if len(fitting) != 1:
        names = " or ".join(spec.name for spec in candidates)
        raise InputError(f"{source} takes {found[0]} and gives {found[1]}, which doesn't single out {names}")
    save_checkpoint(target, fitting[0], to_network(policy, activation), steps, {"imported_from": source.name})
    return target


def _read_policy(source: Path) -> tuple[MaskableActorCriticPolicy, int]:
    """`MaskablePPO.load` would also reseed the caller's global generators."""
    try:
        data, parameters, _ = load_from_zip_file(source, device="cpu")
        if not data or data["policy_class"] is not MaskableActorCriticPolicy:
            raise ValueError("its policy is not MaskablePPO's MlpPolicy")
        with random.fork_rng(devices=[]):
            policy = MaskableActorCriticPolicy(
                data["observation_space"], data["action_space"], lambda _: 0.0, **data["policy_kwargs"]
            )
        policy.load_state_dict(parameters["policy"])  # type: ignore[arg-type]
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(f"can't import {source}: {error}") from error
    return policy, data["num_timesteps"]
