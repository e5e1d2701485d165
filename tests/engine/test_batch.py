import multiprocessing
import pickle

import numpy as np
import pytest

import sellsword
from sellsword import Batch, InputError
from tests.helpers import random_legal


def digest_after_play(name, threads):
    batch, rng, paid = Batch(name, 600, seed=3, threads=threads), np.random.default_rng(0), 0.0
    for _ in range(250):
        batch.step(random_legal(batch.masks, rng))
        paid += np.abs(batch.rewards).sum() + batch.terminated.sum()
    return hash(tuple(batch.seeds.tolist())), float(batch.observations.sum()), float(paid)


def test_the_thread_count_changes_nothing(name):
    assert digest_after_play(name, 1) == digest_after_play(name, 2) == digest_after_play(name, 4)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_threads_survive_in_worker_processes(method):
    expected = digest_after_play("condottiere", 2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(digest_after_play, ("condottiere", 2)).get(timeout=600) == expected


def test_a_finished_table_restarts_and_its_final_game_stays_for_one_step(name, rng):
    batch = Batch(name, 1, seed=0, num_players=2)
    while not batch.terminated[0]:
        batch.step(random_legal(batch.masks, rng))
    assert batch.final_game(0).returns == batch.rewards[0, :2].tolist()
    assert batch.game(0).position() == sellsword.new_game(name, int(batch.seeds[0]), num_players=2).position()
    batch.step(random_legal(batch.masks, rng))
    with pytest.raises(InputError, match="ended no game"):
        batch.final_game(0)


def test_options_may_differ_by_table():
    teams = [["kyuzo", "kanbei"], None, ["gorobei", "daisuke", "heihachi"]]
    batch = Batch(
        "samurai_spirit", 3, num_players=[2, 5, 3], rules=["house", "rulebook", "house"], samurai=teams
    )
    assert [batch.game(table).num_players for table in range(3)] == [2, 5, 3]
    assert batch.game(1).options.rules == "rulebook"
    assert batch.game(2).position()["samurai"] == teams[2]
    assert Batch("samurai_spirit", 2, samurai=teams[0]).game(1).position()["samurai"] == teams[0]
    with pytest.raises(InputError, match="2 values, for 3 tables"):
        Batch("condottiere", 3, num_players=[2, 3])


def test_new_options_wait_for_the_next_game(name):
    batch = Batch(name, 2, num_players=2)
    batch.set_options(num_players=3)
    batch.reset(where=[False, True])
    assert [batch.game(table).num_players for table in range(2)] == [2, 3]


def test_one_illegal_action_stops_all_tables_even_if_the_masks_were_overwritten(name, rng):
    batch = Batch(name, 4, seed=0)
    actions, before = random_legal(batch.masks, rng), [batch.game(table).position() for table in range(4)]
    actions[3] = batch.masks[3].argmin()
    batch.masks[:] = 1
    with pytest.raises(sellsword.IllegalActionError, match=r"table 3: .*Legal"):
        batch.step(actions)
    assert [batch.game(table).position() for table in range(4)] == before


def test_a_pickled_batch_plays_on_alike(name, rng):
    batch = Batch(name, 8, seed=0)
    twin = pickle.loads(pickle.dumps(batch))
    for _ in range(60):
        actions = random_legal(batch.masks, rng)
        batch.step(actions)
        twin.step(actions)
    assert np.array_equal(batch.observations, twin.observations)


@pytest.mark.parametrize("tables", [0, 10**9])
def test_an_absurd_batch_is_refused_at_once(tables):
    with pytest.raises(InputError, match="from 1 to 1,000,000"):
        Batch("condottiere", tables)


def test_it_shows_any_seat_and_tells_which_actions_are_legal(name):
    batch = Batch(name, 4, seed=0, num_players=3)
    seen = batch.observations_of([2, 1, 0, 1], where=[True, False, False, True])
    assert np.array_equal(seen, [batch.game(0).observation(2), batch.game(3).observation(1)])
    with pytest.raises(InputError, match="seats must be"):
        batch.observations_of([3, 0, 0, 0])
    actions = [batch.masks[0].argmax(), batch.masks[1].argmin(), -1, 1000]
    assert batch.are_legal(actions).tolist() == [True, False, False, False]
