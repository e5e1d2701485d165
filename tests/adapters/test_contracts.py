"""What callers of Gymnasium's, PettingZoo's and Stable-Baselines3's own environments may use, on all our forms."""

import copy
import json
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.vector import AutoresetMode

import sellsword
from sellsword import InputError
from sellsword_training import SB3VecEnv
from tests.helpers import GYM_IDS, OTHERS, played, random_legal

FORMS = {
    "aec": lambda name, **given: sellsword.env(name, **given),
    "plain": lambda name, **given: gymnasium.make(GYM_IDS[name], **given),
    "vector": lambda name, **given: gymnasium.make_vec(GYM_IDS[name], 3, **given),
    "sb3": lambda name, **given: SB3VecEnv(name, 3, **given),
}


def among(name, agent="heuristic", **arguments):
    return {OTHERS[name]: agent, **arguments}


def reset(env, seed=None, options=None):
    """The first observation, of the first table."""
    if isinstance(env, SB3VecEnv):
        env.seed(seed)
        env.set_options(options)
        return env.reset()[0]
    if isinstance(env, pettingzoo.AECEnv):
        env.reset(seed=seed, options=options)
        return env.last()[0]["observation"]
    return np.atleast_2d(env.reset(seed=seed, options=options)[0])[0]


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple) or np.asarray(theirs).dtype == object:
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair) if pair[1] is not None else None
    else:
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("agent", "limit"), [("heuristic", 7), (["ppo-v0", "random"], None), ("search:2", 9)]
)
def test_with_a_list_of_seeds_it_is_gymnasiums_own_vector_of_plain_environments(
    name, mode, agent, limit, rng
):
    arguments = among(name, agent, num_envs=3, num_players=3, max_steps=60, max_episode_steps=limit)
    native = gymnasium.make_vec(GYM_IDS[name], autoreset_mode=mode, **arguments)
    plain = gymnasium.make_vec(
        GYM_IDS[name], vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **arguments
    )
    assert native.autoreset_mode == mode
    ours, theirs = (envs.reset(seed=[1, 2**70, 3]) for envs in (native, plain))
    endings = 0
    for _ in range(50):
        assert_same(ours, theirs)
        actions = random_legal(ours[-1]["action_mask"], rng)
        ours, theirs = native.step(actions), plain.step(actions)
        endings += (ended := ours[2] | ours[3]).sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            assert_same(ours, theirs)
            with pytest.raises(InputError, match="reset_mask"):
                native.step(actions)
            ours, theirs = (envs.reset(options={"reset_mask": ended.copy()}) for envs in (native, plain))
            assert np.array_equal(ours[0], theirs[0])
            theirs = ours  # Gymnasium's infos are then of the reset tables alone.
    assert endings >= 4


def test_a_reset_mask_deals_only_its_tables_and_a_list_of_seeds_may_leave_some_out(name):
    envs, plain = FORMS["vector"](name, **among(name)), FORMS["plain"](name, **among(name))
    with pytest.raises(InputError, match="reset all tables once"):
        envs.reset(options={"reset_mask": np.array([True, False, False])})
    first = envs.reset(seed=[None, 3, None])[0]
    assert np.array_equal(first[1], reset(plain, 3))
    for seed in (None, 10):
        later = envs.reset(seed=seed, options={"reset_mask": np.array([False, False, True])})[0]
        assert np.array_equal(later[:2], first[:2]) and not np.array_equal(later[2], first[2])
    assert np.array_equal(later[2], reset(plain, 12))


@pytest.mark.parametrize("form", FORMS)
def test_a_seed_may_have_any_size(name, form):
    env, seed = FORMS[form](name), 2**100 + 7
    assert np.array_equal(reset(env, seed), reset(env, seed))
    assert not np.array_equal(reset(env, seed), reset(env, 7))
    with pytest.raises(InputError, match="seed must be from 0"):
        reset(env, -1)


@pytest.mark.parametrize("form", ["plain", "vector"])
def test_np_random_decides_the_deal(name, form):
    env = FORMS[form](name)

    def dealt(seed):
        env.np_random = np.random.default_rng(seed)
        return reset(env).tobytes(), reset(env).tobytes()

    assert dealt(1) == dealt(1) != dealt(2)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_starts_from_a_position(name, form, tmp_path):
    game = played(name, 9, num_players=3, rules="rulebook")
    env = FORMS[form](name, num_players=3, **({} if form == "aec" else among(name)))
    (tmp_path / "position.json").write_text(json.dumps(game.position()))
    for position in (game.position(), tmp_path / "position.json"):
        assert np.array_equal(reset(env, 0, {"position": position}), game.observation(game.current_seat))
    assert game.spec.layout.split(reset(env, 0))["rulebook"] == 0

    other = sellsword.new_game(next(other for other in GYM_IDS if other != name))
    for wrong, complaint in [
        (played(name, 2, num_players=2), "has 2 seats"),
        (played(name, 10**4, num_players=3), "is over"),
        (other, f"is of '{other.spec.name}'"),
    ]:
        with pytest.raises(InputError, match=complaint):
            reset(env, 0, {"position": wrong.position()})
    with pytest.warns(UserWarning, match="ignores.*num_players"):
        reset(env, 0, {"num_players": 2})


@pytest.mark.parametrize("form", ["plain", "vector"])
def test_from_a_position_the_others_play_up_to_a_fixed_seat(name, form):
    game, heuristic = played(name, 4), sellsword.load_agent("heuristic")
    seat = (game.current_seat + 2) % 4
    env, position = FORMS[form](name, **among(name, seat=seat)), game.position()
    while game.current_seat != seat:
        game.apply(heuristic.act(game.turn()))
    assert np.array_equal(reset(env, 0, {"position": position}), game.observation(seat))
    position["options"]["max_steps"] = position["steps"] + 1
    with pytest.raises(InputError, match="ended before the learner's first decision"):
        reset(env, 0, {"position": position})


def test_each_table_may_have_a_position_of_its_own(name):
    game, envs = played(name, 9), FORMS["vector"](name)
    dealt = envs.reset(seed=0)[0]
    observations = envs.reset(seed=0, options={"position": [None, game.position(), None]})[0]
    assert np.array_equal(observations[1], game.observation(game.current_seat))
    assert np.array_equal(observations[::2], dealt[::2])


@pytest.mark.parametrize("form", FORMS)
def test_an_unknown_keyword_is_a_type_error_in_pythons_words(name, form):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        FORMS[form](name, frameskip=1)
    with pytest.raises(InputError, match="Did you mean 'num_players'"):
        FORMS[form](name, num_player=2)


def test_sampling_without_a_mask_plays_whole_games(name):
    env, envs = (FORMS[form](name, on_illegal="raise", max_steps=80) for form in ("plain", "vector"))
    for one in (env, envs):
        one.action_space.seed(0)
        one.reset(seed=0)
    while not any(env.step(env.action_space.sample())[2:4]):
        pass
    assert not env.unwrapped.game.result["forfeited"]
    assert sum(np.sum(envs.step(envs.action_space.sample())[2:4]) for _ in range(90)) >= 3


@pytest.mark.parametrize("form", ["aec", "plain", "vector"])
def test_a_copied_space_holds_no_game(name, form):
    def space_after(seed):
        env = FORMS[form](name)
        reset(env, seed)
        space = env.action_space("player_0") if form == "aec" else env.action_space
        space.seed(0)
        return space

    assert len({pickle.dumps(space_after(seed)) for seed in range(4)}) == 1
    twin = copy.deepcopy(space_after(0))
    assert len(np.unique([twin.sample() for _ in range(1500)])) == len(sellsword.new_game(name).spec.actions)


def test_any_seats_space_follows_the_seat_to_act(name):
    env = sellsword.env(name)
    env.reset(seed=0)
    for agent in env.agents:
        env.action_space(agent).seed(0)
        assert {env.action_space(agent).sample() for _ in range(200)} == set(env.game.legal_actions())


def test_max_cycles_truncates_after_as_many_decisions_for_each_seat(name):
    env, decisions = pettingzoo.make("aec", f"sellsword/{name}-v0", num_players=3, max_cycles=2), 0
    for _ in range(2):
        env.reset(seed=0)
        for _ in env.agent_iter():
            _, reward, terminated, truncated, _ = env.last()
            assert not (reward or terminated)
            decisions += not truncated
            env.step(None if truncated else sellsword.load_agent("heuristic").act(env.game.turn()))
    assert decisions == 12


def test_is_success_is_true_at_the_end_of_a_won_game_alone(name):
    env, agent, wins = (
        FORMS["plain"](name, **among(name, num_players=2)),
        sellsword.load_agent("heuristic"),
        [],
    )
    for seed in range(12):
        info, game = env.reset(seed=seed)[1], env.unwrapped.game
        while not game.is_over:
            assert info["is_success"] is False
            info = env.step(agent.act(game.turn()))[-1]
        assert info["is_success"] == (info["seat"] in game.result["winners"])
        wins.append(info["is_success"])
    assert 0 < sum(wins) < 12


def test_sb3_gets_the_infos_of_its_own_vector_environments(name, rng):
    envs = FORMS["sb3"](name, **among(name, num_players=2, seat=1, max_episode_steps=30))
    assert envs.seed(5) == [None] * 3
    envs.reset()
    assert [info["seat"] for info in envs.reset_infos] == [1] * 3
    assert np.array_equal([info["action_mask"] for info in envs.reset_infos], envs.action_masks())
    for _ in range(60):
        _, rewards, done, infos = envs.step(random_legal(envs.action_masks(), rng))
        for table, info in enumerate(infos):
            assert info["is_success"] == (rewards[table] > 0)
            assert ("episode" in info) == done[table]
            assert not info["TimeLimit.truncated"] or info["episode"]["l"] == 30
            latest = envs.reset_infos[table] if done[table] else info
            assert np.array_equal(latest["action_mask"], envs.action_masks()[table])


@pytest.mark.parametrize("form", ["vector", "sb3"])
def test_each_table_answers_as_a_sub_environment(name, form):
    envs = FORMS[form](name, render_mode="rgb_array", **among(name, seat=2))
    reset(envs, 0)
    plain = FORMS["plain"](name)
    for space in ("observation_space", "action_space"):
        assert list(envs.get_attr(space)) == [getattr(plain, space)] * 3
    assert list(envs.get_attr("seat")) == [2] * 3
    pictures = envs.render() if form == "vector" else envs.get_images()
    assert np.array_equal(pictures[1], envs.get_attr("game")[1].picture(2))

    envs.set_attr("label", "mine")
    assert list(envs.get_attr("label")) == ["mine"] * 3
    for fixed in ("seat", "num_players", "render_mode", OTHERS[name]):
        with pytest.raises(InputError, match="can't set"):
            envs.set_attr(fixed, 1)
    with pytest.raises(AttributeError, match="no attribute 'lable'"):
        envs.get_attr("lable")


def test_a_finished_table_renders_its_final_game(name, rng):
    envs = gymnasium.make_vec(GYM_IDS[name], 1, render_mode="ansi", num_players=2)
    plain = FORMS["plain"](name, render_mode="ansi", num_players=2)
    infos, over = envs.reset(seed=[1])[1], False
    plain.reset(seed=1)
    while not over:
        actions = random_legal(infos["action_mask"], rng)
        infos, over = envs.step(actions)[-1], any(plain.step(actions[0])[2:4])
        assert envs.render() == (plain.render(),)
