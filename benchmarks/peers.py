"""The other libraries' workloads. A step is one decision with its observation and mask."""

import copy
import random
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from benchmarks.timing import Workload

TABLES = 4096


def aec_steps(env: Any) -> Workload:
    """One game under random legal play. Sellsword's AEC environment runs in this same loop."""
    rng = random.Random(0)
    env.reset(seed=0)

    def play_a_game() -> int:
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(observation["action_mask"].nonzero()[0].tolist()))
                steps += 1
        env.reset()
        return steps

    return play_a_game


def texas_holdem() -> Any:
    return pettingzoo.make("aec", "classic/texas_holdem-v4")


def open_spiel_hanabi() -> Workload:
    import pyspiel

    game, rng = pyspiel.load_game("hanabi"), random.Random(0)

    def play_a_game() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
            else:
                state.observation_tensor(state.current_player())
                state.apply_action(rng.choice(state.legal_actions()))
                steps += 1
        return steps

    return play_a_game


def pgx_leduc_holdem() -> Workload:
    """Like Sellsword's batch: compiled code picks the actions, steps and restarts, and Python calls it."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step_all = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def step(state: Any, key: Any) -> Any:
        key, for_actions, for_deals = jax.random.split(key, 3)
        actions = jax.random.categorical(for_actions, jax.numpy.log(state.legal_action_mask), axis=1)
        return step_all(state, actions, jax.random.split(for_deals, TABLES)), key

    carried = jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(0), TABLES)), jax.random.PRNGKey(1)

    def run() -> int:
        nonlocal carried
        for _ in range(20):
            carried = step(*carried)
        jax.block_until_ready(carried)
        return 20 * TABLES

    return run


def tictactoe_copies() -> Workload:
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    env.reset(seed=0)
    return lambda: len([copy.deepcopy(env) for _ in range(10)])


class OneStream(gymnasium.Env):
    """All seats of an AEC environment as one agent, which is how a stock MaskablePPO is put to it."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.observation_space = env.observation_space(env.possible_agents[0])["observation"]
        self.action_space = env.action_space(env.possible_agents[0])

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.env.reset(seed=seed)
        self.seen = self.env.last()[0]
        return self.seen["observation"], {}

    def step(self, action: Any) -> Any:
        self.env.step(int(action))
        self.seen, reward, terminated, truncated, _ = self.env.last()
        return self.seen["observation"], reward, terminated, truncated, {}

    def action_masks(self) -> np.ndarray:
        return self.seen["action_mask"]


def stock_maskable_ppo() -> Workload:
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", OneStream(texas_holdem()), seed=0, device="cpu")
    return lambda: model.learn(model.n_steps, reset_num_timesteps=False).n_steps
