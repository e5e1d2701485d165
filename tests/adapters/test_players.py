"""Environments and evaluations say who sat at the table."""

import copy
import gc
import json
import weakref

import gymnasium
import numpy as np
import pytest

from sellsword import Pool
from sellsword_training import SB3VecEnv, evaluate
from tests.helpers import GYM_IDS, OTHERS, first_legal, random_legal


def last_legal(observations, masks, rng):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def test_info_numbers_the_players_of_each_game(name):
    env = gymnasium.make(GYM_IDS[name], num_players=3, **{OTHERS[name]: ["heuristic", first_legal]})
    for seed in range(4):
        info = env.reset(seed=seed)[1]
        names = [env.unwrapped.player_names[number] for number in np.roll(info["players"], -info["seat"])]
        assert names == ["learner", "heuristic-v0", "first_legal"]

    env = copy.deepcopy(env.unwrapped)
    env.set_opponents(Pool(["random", "heuristic"]))
    assert np.array_equal(env.step(env.action_masks().argmax())[4]["players"], info["players"])
    seen = {tuple(sorted(env.reset(seed=seed)[1]["players"].tolist())) for seed in range(30)}
    assert env.player_names == ["learner", "heuristic-v0", "first_legal", "random"]
    assert seen == {(0, 1, 1), (0, 1, 3), (0, 3, 3)}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_games_last_info_has_its_own_players(name, mode, rng):
    others = {OTHERS[name]: "pool:random,heuristic", "num_players": 3, "max_steps": 15}
    envs, endings = gymnasium.make_vec(GYM_IDS[name], 8, autoreset_mode=mode, **others), 0
    infos = envs.reset(seed=0)[1]
    for _ in range(40):
        before = infos["players"]
        _, _, terminated, truncated, infos = envs.step(random_legal(infos["action_mask"], rng))
        ended = terminated | truncated
        assert np.array_equal(infos.get("final_info", infos)["players"][ended], before[ended])
        assert (infos["players"][np.arange(8), infos["seat"]] == 0).all()
        endings += ended.sum()
    assert endings > 20 and envs.get_attr("player_names")[0] == ["learner", "random", "heuristic-v0"]


def test_sb3_gets_the_players_too():
    envs = SB3VecEnv("condottiere", 2, 0, num_players=2, seat=1)
    envs.reset()
    infos = envs.step(envs.action_masks().argmax(axis=1))[3]
    assert [envs.player_names[number] for number in infos[1]["players"]] == ["heuristic-v0", "learner"]


def test_an_agent_that_has_left_is_not_kept_alive_nor_taken_for_the_next():
    env, numbers, gone = gymnasium.make("sellsword/Condottiere-v0", num_players=2).unwrapped, [], []
    for _ in range(6):
        env.set_opponents(agent := lambda observations, masks, rng: masks.argmax(axis=1))
        numbers.append(env.reset(seed=0)[1]["players"].max())
        gone.append(weakref.ref(agent))
        gc.collect()
    assert numbers == [2, 3, 4, 5, 6, 7] and [one() for one in gone[:-1]] == [None] * 5


def test_an_evaluations_rows_name_the_players_as_its_records_do(name, tmp_path):
    others = {
        "teammates" if name == "samurai_spirit" else "against": Pool([first_legal, last_legal, "random"])
    }
    result = evaluate(name, "heuristic", games=12, num_players=3, max_steps=20, records=tmp_path, **others)
    for row in result.rows:
        record = json.loads((tmp_path / f"deal-{row['deal']}-seat-{row['seat']}.json").read_text())
        assert [row[f"player_{seat}"] for seat in range(3)] == [one["name"] for one in record["players"]]
        assert row[f"player_{row['seat']}"] == "heuristic-v0"
    assert len({row["player_0"] for row in result.rows}) == 4
    assert not [column for column in (*result.means, *result.counts) if column.startswith("player")]
