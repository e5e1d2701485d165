import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from pydantic import Field

import sellsword
from sellsword import Batch, InputError
from tests import toy
from tests.helpers import GAMES, random_legal


def digest_after_play(name, threads):
    batch, rng, paid = Batch(name, 600, seed=3, threads=threads), np.random.default_rng(0), 0.0
    for _ in range(250):
        batch.step(random_legal(batch.masks, rng))
        paid += np.abs(batch.rewards).sum() + batch.terminated.sum()
    return hash(tuple(batch.seeds.tolist())), float(batch.observations.sum()), float(paid)


def test_the_thread_count_changes_nothing(name):
    assert digest_after_play(name, 1) == digest_after_play(name, 2) == digest_after_play(name, 4)


@pytest.mark.slow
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


def test_set_options_keeps_those_that_it_does_not_name_also_after_a_load(name):
    batch, twin = Batch(name, 2, rules=["rulebook", "house"], max_steps=500), Batch(name, 2)
    twin.load_state_dict(*batch.state_dict())
    for one in (batch, twin):
        with pytest.raises(InputError):
            one.set_options(max_steps=0)
        one.set_options(num_players=3)
        one.reset(0)
        options = [one.game(table).options for table in range(2)]
        assert [(o.num_players, o.rules, o.max_steps) for o in options] == [
            (3, "rulebook", 500),
            (3, "house", 500),
        ]


@pytest.mark.parametrize("tables", [1, 3])
def test_a_state_is_a_copy_both_ways(name, tables):
    batch = Batch(name, tables, seed=0)
    saved, position = batch.state_dict(), batch.game(0).position()
    for _ in range(2):
        for _ in range(5):
            batch.step(batch.masks.argmax(axis=1))
        batch.load_state_dict(*saved)
        assert batch.game(0).position() == position
    for array in (*saved[0].values(), *batch.state_dict()[0].values()):
        array.fill(99)
    batch.reset(0)
    assert batch.game(0).position() == position


def test_a_state_that_does_not_fit_is_refused_and_changes_nothing(name):
    batch, (other,) = Batch(name, 4, seed=0), set(GAMES) - {name}
    before, (arrays, variants) = pickle.dumps(batch), batch.state_dict()
    unnamed = {key: value for key, value in Batch(other, 4).state_dict()[0].items() if key != "batch.game"}
    for state, complaint in [
        (Batch(name, 1).state_dict(), "has 1 tables, and this batch has 4"),
        (Batch(other, 4).state_dict(), f"is of {other}-v0"),
        ((unnamed, [{}]), f"is not of {name}-v0"),
        (({**arrays, "offers": arrays["offers"][:, :1]}, variants), "no such field as its offers"),
        (({}, variants), "lacks"),
        ((arrays, []), "more sets of options"),
        ((arrays, [{"rules": "mine"}]), "unknown rule set"),
    ]:
        with pytest.raises(InputError, match=complaint):
            batch.load_state_dict(*state)
    assert pickle.dumps(batch) == before


def test_a_field_that_a_saved_state_lacks_gets_its_default():
    class Table(toy.Table):
        leader: int = -1

    old, new = Batch(toy.TOY, 3, seed=0), Batch(replace(toy.TOY, table=Table), 3, seed=1)
    new.load_state_dict(*old.state_dict())
    assert np.array_equal(new.observations, old.observations)
    assert new.state_dict()[0]["leader"].tolist() == [-1] * 3


def test_of_two_threads_only_one_plays_a_move_that_is_legal_once():
    batch, twin, together = Batch("condottiere", 4096), Batch("condottiere", 4096, 0), threading.Barrier(2)
    attacks = twin.masks.argmax(axis=1)
    twin.step(attacks)

    def attack():
        together.wait()
        batch.step(attacks)

    with ThreadPoolExecutor(2) as pool:
        for _ in range(30):
            batch.reset(0)
            errors = [future.exception() for future in [pool.submit(attack), pool.submit(attack)]]
            assert errors.count(None) == 1 and np.array_equal(batch.observations, twin.observations)


def test_binding_an_array_anew_never_reaches_compiled_code(name):
    batch, twin = Batch(name, 64, seed=0), Batch(name, 64, seed=0)
    batch.rewards = batch.seeds = batch.masks = np.zeros(1)
    for one in (batch, twin):
        one.step(twin.masks.argmax(axis=1))
    assert np.array_equal(batch.observations, twin.observations)


def test_an_option_may_be_a_list_or_a_mapping():
    class Options(toy.Options):
        weights: list[int] = Field([0, 0])
        grid: list[list[int]] = Field([[0]])
        labels: dict[str, list[int]] = Field({})

    spec, options = replace(toy.TOY, options=Options), {"grid": [[1], [2]], "labels": {"a": [1]}}
    assert sellsword.new_game(spec, 0, weights=[1, 2], **options).options.weights == [1, 2]
    batch = Batch(spec, 2, weights=[[1, 2], [3, 4]], **options)
    assert [batch.game(table).options.weights for table in range(2)] == [[1, 2], [3, 4]]
    assert batch.game(1).options.grid == [[1], [2]]
