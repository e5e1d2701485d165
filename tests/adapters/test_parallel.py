"""PettingZoo's parallel API, and masks in `info`. `check_game` runs PettingZoo's own tests of the first."""

import copy

import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

import sellsword
from tests.helpers import GAMES


@pytest.mark.parametrize("mask_in", ["observation", "info"])
@pytest.mark.parametrize("name", GAMES)
def test_it_plays_the_game_of_the_seed_and_only_the_seat_to_act_has_a_choice(name, mask_in):
    env = pettingzoo.make("parallel", f"sellsword/{name}-v0", num_players=3, mask_in=mask_in)
    game, heuristic = sellsword.new_game(name, 1, num_players=3), sellsword.load_agent("heuristic")
    (observations, infos), earned = env.reset(seed=1), np.zeros(3)
    while env.agents:
        for seat, agent in enumerate(env.agents):
            seen, acts = observations[agent], seat == game.current_seat
            mask = (infos[agent] if mask_in == "info" else seen)["action_mask"]
            assert seen in env.observation_space(agent) and infos[agent]["is_acting"] == acts
            assert np.array_equal(seen if mask_in == "info" else seen["observation"], game.observation(seat))
            assert mask.nonzero()[0].tolist() == (game.legal_actions() if acts else [0])
            assert mask[env.action_space(agent).sample()]
        action = heuristic.act(game.turn())
        actions = dict.fromkeys(env.agents, 0) | {f"player_{game.current_seat}": action}
        game.apply(action)
        env = copy.deepcopy(env) if game.steps == 10 else env
        observations, rewards, terminations, truncations, infos = env.step(actions)
        earned += list(rewards.values())
    assert game.is_over and earned.tolist() == game.returns and any(earned)
    assert all(terminations.values()) and not any(truncations.values())


@pytest.mark.filterwarnings("ignore")  # They pass a key of no meaning, and have opinions on masks.
@pytest.mark.parametrize("name", GAMES)
def test_pettingzoos_tests_pass_with_masks_in_info(name):
    api_test(sellsword.env(name, mask_in="info"), num_cycles=50)
    parallel_api_test(sellsword.parallel_env(name, mask_in="info"), num_cycles=200)
    parallel_seed_test(lambda: sellsword.parallel_env(name, mask_in="info"))


def test_an_aec_environment_with_masks_in_info_has_a_plain_box():
    env, usual = sellsword.env("condottiere", mask_in="info"), sellsword.env("condottiere")
    assert isinstance(env.observation_space("player_0"), spaces.Box)
    env.reset(seed=0)
    usual.reset(seed=0)
    for _ in range(20):
        (observation, *_, info), expected = env.last(), usual.last()[0]
        action = info["action_mask"].argmax()
        env.step(action)
        usual.step(action)
        assert np.array_equal(observation, expected["observation"])
        assert np.array_equal(info["action_mask"], expected["action_mask"])  # Even after the step.


def test_max_cycles_counts_steps():
    env = sellsword.parallel_env("condottiere", max_cycles=3)
    env.reset(seed=0)
    for step in range(3):
        truncations = env.step({agent: env.action_space(agent).sample() for agent in env.agents})[3]
        assert set(truncations.values()) == {step == 2}
    assert not env.agents


def test_bad_steps_name_their_cause_and_change_nothing():
    env = sellsword.parallel_env("condottiere", num_players=2)
    with pytest.raises(sellsword.InputError, match="call reset"):
        env.step({})
    env.reset(seed=0)
    acting = f"player_{env.game.current_seat}"
    for actions, cause in [
        ({}, f"an action for {acting}"),
        (0, "takes a mapping"),
        ({acting: 0, "player_7": 0}, "unknown agent"),
        ({acting: "pass"}, "illegal"),
    ]:
        with pytest.raises(sellsword.InputError, match=cause):
            env.step(actions)
    assert env.game.steps == 0
    with pytest.raises(sellsword.InputError, match="mask_in"):
        sellsword.parallel_env("condottiere", mask_in="nowhere")
