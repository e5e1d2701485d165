import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv

from sellsword import InputError
from sellsword_training import SB3VecEnv
from tests.adapters.test_gymnasium import Witness
from tests.helpers import GYM_IDS, OTHERS, random_legal


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("solo", [False, True])
def test_it_plays_the_games_of_gymnasiums_own_vector_of_plain_environments(name, mode, solo, rng):
    team = {} if solo and name == "samurai_spirit" else {OTHERS[name]: "heuristic", "seat": 1}
    arguments = {"num_envs": 4, "num_players": 2, "max_steps": 40 if solo else 2000, **team}
    native = gymnasium.make_vec(GYM_IDS[name], autoreset_mode=mode, **arguments)
    plain = gymnasium.make_vec(
        GYM_IDS[name], vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **arguments
    )
    assert native.metadata["autoreset_mode"] == mode
    ours, theirs, ended = native.reset(seed=[1, 2, 3, 4]), plain.reset(seed=[1, 2, 3, 4]), 0
    for _ in range(150):
        assert all(map(np.array_equal, ours[:-1], theirs[:-1]))
        assert all(np.array_equal(ours[-1][key], theirs[-1][key]) for key in ("action_mask", "seat"))
        for table in np.flatnonzero(theirs[-1].get("_final_obs", [])):
            assert np.array_equal(ours[-1]["final_obs"][table], theirs[-1]["final_obs"][table])
        actions = random_legal(ours[-1]["action_mask"], rng)
        ours, theirs = native.step(actions), plain.step(actions)
        ended += (ours[2] | ours[3]).sum()
    assert ended >= 8


def test_it_works_under_gymnasiums_vector_wrappers(name, rng):
    envs = RecordEpisodeStatistics(NormalizeObservation(gymnasium.make_vec(GYM_IDS[name], num_envs=16)))
    infos = envs.reset(seed=0)[1]
    for _ in range(100):
        infos = envs.step(random_legal(infos["action_mask"], rng))[-1]
    assert len(envs.return_queue) > 0


def test_an_illegal_action_forfeits_its_own_table_only(name, rng):
    envs = gymnasium.make_vec(GYM_IDS[name], num_envs=3, num_players=2)
    masks = envs.reset(seed=0)[1]["action_mask"]
    with pytest.warns(UserWarning, match="forfeited"):
        _, rewards, terminated, _, infos = envs.step(
            [masks[0].argmax(), masks[1].argmin(), masks[2].argmax()]
        )
    assert terminated.tolist() == infos["illegal_action"].tolist() == [False, True, False]
    assert rewards[1] == (-1 if name == "condottiere" else 0)


def test_a_step_before_reset_or_an_action_that_does_not_exist_is_refused(name):
    envs = gymnasium.make_vec(GYM_IDS[name], num_envs=2)
    with pytest.raises(InputError, match="reset"):
        envs.step([0, 0])
    masks = envs.reset(seed=0)[1]["action_mask"]
    with pytest.raises(InputError, match="not 500"):
        envs.step([masks[0].argmin(), 500])
    assert np.array_equal(envs.action_masks(), masks)


def test_an_agent_with_a_memory_gets_a_copy_for_each_seat_and_game(rng):
    log = []
    envs = gymnasium.make_vec(
        GYM_IDS["condottiere"], num_envs=2, num_players=3, opponents=Witness(log), max_steps=30
    )
    infos = envs.reset(seed=0)[1]
    for _ in range(40):
        infos = envs.step(random_legal(infos["action_mask"], rng))[-1]
    assert len(log) > 4
    assert all(turns == sorted(set(turns)) and len({seat for seat, _ in turns}) == 1 for turns in log)


def test_stock_maskable_ppo_accepts_the_sb3_form(name):
    envs = SB3VecEnv(name, 16, num_players=2, on_illegal="raise")
    assert (
        len(
            MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0, device="cpu")
            .learn(1024)
            .ep_info_buffer
        )
        > 0
    )


def make_plain_environment():
    return gymnasium.make(f"sellsword:{GYM_IDS['condottiere']}", num_players=2, on_illegal="raise")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_plain_environment_works_in_other_processes(rng):
    expected = make_plain_environment().reset(seed=5)[0]
    envs = gymnasium.vector.AsyncVectorEnv([make_plain_environment] * 2)
    observations, infos = envs.reset(seed=5)
    envs.step(random_legal(infos["action_mask"], rng))
    envs.close()
    workers = SubprocVecEnv([make_plain_environment], start_method="fork")
    workers.seed(5)
    first = workers.reset()[0]
    workers.step(random_legal(np.stack(workers.env_method("action_masks")), rng))
    workers.close()
    assert np.array_equal(observations[0], expected) and np.array_equal(first, expected)


def test_masks_can_be_called_for_as_from_gymnasiums_own_vector_environments(name):
    envs = gymnasium.make_vec(GYM_IDS[name], 3)
    infos = envs.reset(seed=0)[1]
    assert np.array_equal(envs.call("action_masks"), infos["action_mask"])
