import copy
import gc
import weakref

import gymnasium
import numpy as np
import pytest

from sellsword import InputError, load_agent
from sellsword_training import SB3VecEnv
from tests.helpers import GYM_IDS, OTHERS

SHORT = {"num_players": 3, "max_steps": 12}


class Noting:
    """Notes whether each seat that it takes has moved before."""

    def __init__(self):
        self.joined_late, self.moves = [], 0

    def __deepcopy__(self, memo):
        return copy.copy(self)

    def reset(self):
        self.moves = 0

    def act(self, turn, rng):
        if not self.moves:
            self.joined_late.append(any(move.seat == turn.seat for move in turn.history))
        self.moves += 1
        return turn.legal_actions()[0]


def make(kind, name, others):
    """The environment, and a function that steps it."""
    arguments = {OTHERS[name]: others, **SHORT}
    if kind == "sb3":
        env = SB3VecEnv(name, 3, seed=0, **arguments)
        env.reset()
        return env, lambda: env.step(env.action_masks().argmax(axis=1))
    if kind == "single":
        env = gymnasium.wrappers.Autoreset(gymnasium.make(GYM_IDS[name], **arguments))
    else:
        env = gymnasium.make_vec(GYM_IDS[name], 3, **arguments)
    env.reset(seed=0)
    return env, lambda: env.step(env.unwrapped.action_masks().argmax(axis=-1))


WAYS = {
    "single": lambda env, agents: env.unwrapped.set_opponents(agents),
    "vector": lambda env, agents: env.unwrapped.set_opponents(agents),
    "vector call": lambda env, agents: env.call("set_opponents", agents),
    "sb3": lambda env, agents: env.unwrapped.set_opponents(agents),
    "sb3 env_method": lambda env, agents: env.env_method("set_opponents", agents),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_new_agents_begin_with_the_next_game_and_old_ones_leave_memory(name, way):
    env, step = make(way.split()[0], name, "heuristic")
    references, joined_late = [], []
    for _ in range(30):
        agent = Noting()
        agent.joined_late = joined_late
        WAYS[way](env, [agent, "random"])
        references.append(weakref.ref(agent))
        step()
    assert set(joined_late) == {False}
    WAYS[way](env, "heuristic")
    del agent
    for _ in range(14):
        step()
    gc.collect()
    assert not any(reference() for reference in references)


def test_a_league_can_call_it_again_and_again():
    envs, step = make("vector", "condottiere", "random")
    for _ in range(300):
        envs.set_opponents("pool:random,heuristic")
        step()
        assert len(envs._learners._line_up.agents) <= 3 + 3 * 2


@pytest.mark.parametrize("mode", ["next-step", "disabled"])
def test_with_listed_seeds_each_table_still_plays_as_the_plain_environment_does(name, mode):
    """A vector environment deals the next game early, so a change between two games must reach that one."""
    seeds, arguments = [3, 4, 5], {OTHERS[name]: "pool:heuristic,random", **SHORT}
    league = [load_agent(form, name) for form in ("pool:ppo,random", "random", "heuristic")]
    traces = []
    for envs in (
        gymnasium.make_vec(GYM_IDS[name], 3, autoreset_mode=mode, **arguments),
        gymnasium.make_vec(
            GYM_IDS[name], 3, "sync", {"autoreset_mode": mode.title().replace("-", "")}, **arguments
        ),
    ):
        traces.append([envs.reset(seed=seeds)[0]])
        for step in range(40):
            observations, _, terminated, truncated, _ = envs.step(
                np.argmax(envs.call("action_masks"), axis=1)
            )
            envs.call("set_opponents", league[step % 3])
            if mode == "disabled" and (ended := terminated | truncated).any():
                observations = envs.reset(options={"reset_mask": ended})[0]
            traces[-1].append(observations)
    assert np.array_equal(*traces)


def test_each_table_can_have_its_own():
    envs = SB3VecEnv("condottiere", 3, seed=0, num_players=2, seat=0)
    sizes = {"last": set(), "rest": set()}

    def counting(label):
        return lambda observations, masks, rng: sizes[label].add(len(masks)) or masks.argmax(axis=1)

    envs.set_opponents(counting("rest"))
    assert envs.env_method("set_opponents", counting("last"), indices=-1) == [None]
    envs.reset()
    for _ in range(20):
        envs.step(envs.action_masks().argmax(axis=1))
    assert (max(sizes["last"]), max(sizes["rest"])) == (1, 2)


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_a_refusal_changes_nothing(kind):
    (env, step), (_, untouched) = (make(kind, "condottiere", "random") for _ in range(2))
    for agents, complaint in [
        (["ppo"], "a list of 2"),
        (["ppo", "nobody"], "unknown agent"),
        (None, "name the"),
    ]:
        with pytest.raises(InputError, match=complaint):
            env.unwrapped.set_opponents(agents)
    assert all(np.array_equal(step()[0], untouched()[0]) for _ in range(20))
    with pytest.raises(InputError, match="solo play"):
        make(kind, "samurai_spirit", None)[0].unwrapped.set_opponents("heuristic")
