"""Other frameworks' own wrappers and collectors take our environments as they are."""

import gymnasium
import numpy as np
import pytest
import torch
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from torchrl.envs import GymEnv, GymWrapper
from torchrl.envs.utils import check_env_specs

import sellsword
from tests.helpers import GAMES, GYM_IDS

CODING = {"categorical_action_encoding": True}
TORCHRL = {
    "GymEnv": lambda id_: GymEnv(id_, **CODING),
    "GymEnv of two": lambda id_: GymEnv(f"sellsword:{id_}", num_envs=2, **CODING),  # In spawned processes.
    "GymWrapper": lambda id_: GymWrapper(gymnasium.make(id_), **CODING),
    "GymWrapper of a vector": lambda id_: GymWrapper(
        gymnasium.make_vec(id_, 4, autoreset_mode="same-step"), **CODING
    ),
}


@pytest.mark.filterwarnings("ignore:.*forfeited")
@pytest.mark.parametrize("form", TORCHRL)
@pytest.mark.parametrize("name", GAMES)
def test_torchrl_plays_whole_games_on_the_gymnasium_ids(name, form):
    env = TORCHRL[form](GYM_IDS[name])
    check_env_specs(env, seed=0)

    def first_legal(tensordict):
        masks = (
            np.stack(env._env.call("action_masks")) if env.batch_size else env._env.unwrapped.action_masks()
        )
        return tensordict.set("action", torch.as_tensor(masks.argmax(axis=-1)))

    env.set_seed(0)
    steps = env.rollout(300, first_legal, break_when_any_done=False)
    env.close()
    games = steps["next", "terminated"].sum()
    assert 1 <= games <= steps.numel() / 4  # A forfeit would end a game at its first step.


@pytest.mark.parametrize("name", GAMES)
def test_tianshou_collects_random_games_of_legal_moves(name):
    def make():
        return PettingZooEnv(sellsword.env(name, num_players=2))

    envs = DummyVectorEnv([make] * 3)
    envs.seed(0)
    policy = DiscreteActorPolicy(actor=torch.nn.Identity(), action_space=make().action_space)
    collector = Collector(policy, envs, VectorReplayBuffer(12_000, 3))
    assert collector.collect(n_episode=3, random=True, reset_before_collect=True).n_collected_episodes == 3
    steps = collector.buffer.sample(0)[0]
    assert steps.obs.mask[np.arange(len(steps)), steps.act].all()
