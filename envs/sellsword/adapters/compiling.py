"""Filling the compile cache ahead of time, by using a game once in every way that runs compiled code."""

from typing import Any

import gymnasium
import numpy as np

from sellsword.adapters.registration import gymnasium_id
from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.networks.agent import CheckpointAgent
from sellsword.agents.networks.architecture import Layer, Network
from sellsword.agents.search.lookahead import LookaheadAgent
from sellsword.agents.search.worlds import Worlds
from sellsword.engine.batch import Batch
from sellsword.engine.hidden import others_observations
from sellsword.engine.starts import new_game
from sellsword.kernel.spec import GameSpec
from sellsword.kernel.table import NONE


def compile_game(spec: GameSpec) -> None:
    """Compile all that the environments, agents, evaluation and training use of a registered game."""
    names = ["random", "search:1", *(["heuristic"] if spec.heuristic else [])]
    agents = [*(load_agent(name, spec) for name in names), _blank_network(spec)]
    _use_a_state(spec, [*agents, LookaheadAgent(_blank_network(spec))])
    _use_a_batch(spec)
    for agent in agents:
        _use_the_environments(spec, agent)


def _use_a_state(spec: GameSpec, agents: list[BaseAgent]) -> None:
    game, rng = new_game(spec, seed=0), np.random.default_rng(0)
    for agent in agents:
        game.unfold(agent.act(game.turn(), rng))


def _use_a_batch(spec: GameSpec) -> None:
    batch = Batch(spec, 2, seed=0)
    actions = batch.masks.argmax(axis=1)
    batch.are_legal(actions)
    batch.step(actions)
    batch.observations_of(batch.seats)
    batch.turns().resampled(0)
    Worlds.of([batch.turns()], 0).rewind(np.full((len(batch), 1), NONE))
    others_observations(spec, np.zeros(1, spec.dtype), np.arange(1))
    batch.progress()
    batch.stages()
    batch.load_state_dict(*batch.state_dict())


def _use_the_environments(spec: GameSpec, others: BaseAgent) -> None:
    seated: dict[str, Any] = {spec.others: others}
    env = gymnasium.make(gymnasium_id(spec), disable_env_checker=True, **seated)
    env.reset(seed=0)
    env.step(env.reset()[1]["action_mask"].argmax())
    envs = gymnasium.make_vec(gymnasium_id(spec), 2, **seated)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))


def _blank_network(spec: GameSpec) -> CheckpointAgent:
    """Networks of all shapes run the same compiled code."""

    def layer(inputs: int, outputs: int) -> list[Layer]:
        return [Layer(np.zeros((outputs, inputs), np.float32), np.zeros(outputs, np.float32))]

    network = Network(layer(spec.layout.size, 1), layer(1, len(spec.actions)), layer(1, 1), "relu")
    return CheckpointAgent(spec, network, "blank")
