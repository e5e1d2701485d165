"""Whatever is handed in either works, or raises InputError and changes nothing."""

from contextlib import suppress
from functools import cache

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

import sellsword
from sellsword import InputError
from sellsword.engine import flow
from sellsword.engine.records import Record
from sellsword.engine.registry import find_game
from sellsword.support.tensors import read_tensors, write_tensors
from sellsword_training import evaluate
from sellsword_training.recipes.recipe import Recipe, parse_stored
from sellsword_training.recipes.request import Request
from sellsword_training.recipes.resolve import resolve
from tests.helpers import GYM_IDS, played, recipe_of
from tests.robustness.strategies import anything, json_values, mutated

pytestmark = pytest.mark.filterwarnings("ignore:.*(forfeited|WARN)")


def works_or_changes_nothing(call, snapshot):
    before = snapshot()
    try:
        call()
    except InputError as error:
        assert snapshot() == before
        assert "\n" not in str(error) and len(str(error)) < 2000


@pytest.mark.slow
@given(value=anything)
def test_actions_seats_and_seeds_of_a_state(name, value):
    game = played(name, 2)
    for call in (game.apply, game.action_name, game.observation, game.view, game.turn, game.resample):
        works_or_changes_nothing(lambda call=call: call(value), game.position)
    works_or_changes_nothing(lambda: game.resample(0, value), game.position)


@given(value=anything)
def test_actions_and_seeds_of_the_environments(name, value):
    for env in (sellsword.env(name), gymnasium.make(GYM_IDS[name]).unwrapped):
        env.reset(seed=0)
        for call in (lambda env=env: env.step(value), lambda env=env: env.reset(seed=value)):
            works_or_changes_nothing(call, lambda env=env: env.game.position())


@given(value=anything | st.lists(st.integers(-3, 90), min_size=3, max_size=3))
def test_arrays_for_a_batch_and_a_vector_environment(name, value):
    envs = gymnasium.make_vec(GYM_IDS[name], num_envs=3)
    envs.reset(seed=0)
    batch = envs._batch
    calls = [
        *(envs.step, lambda seed: envs.reset(seed=seed)),
        *(batch.step, batch.reset, batch.game, batch.final_game, batch.final_observations, batch.forfeit),
        lambda where: batch.step(batch.masks.argmax(axis=1), where),
    ]
    for call in calls:
        works_or_changes_nothing(lambda call=call: call(value), lambda: batch._tables.tobytes())


@given(data=st.data(), value=anything)
def test_options_and_other_arguments(name, data, value):
    option = data.draw(
        st.sampled_from([*sellsword.new_game(name).spec.options.model_fields, "seed", "threads"])
    )
    calls = [
        lambda: sellsword.new_game(name, **{option: value}).observation(0),
        lambda: sellsword.Batch(name, 3, **{option: value}),
        lambda: sellsword.new_game(value),
        lambda: sellsword.env(name, on_illegal=value),
        lambda: sellsword.load_agent(value, game=name),
        lambda: evaluate(name, "random", games=1, **{option: value}),
    ]
    for call in calls:
        works_or_changes_nothing(call, lambda: None)


@cache
def positions(name):
    """Of whole games, a few from each phase."""
    by_phase = {}
    for seed in range(12):
        game = sellsword.new_game(name, seed, num_players=3, rules=["house", "rulebook"][seed % 2])
        rng = np.random.default_rng(seed)
        while not game.is_over:
            skilled = sellsword.load_agent("heuristic").act(game.turn())
            game.apply(skilled if rng.random() < 0.9 else rng.choice(game.legal_actions()))
            by_phase.setdefault((game._tables["phase"][0], game.is_over), []).append(game.clone())
    return [game.position() for games in by_phase.values() for game in games[:3]]


def play_on_in_plain_python(game):
    """Uncompiled, an index out of bounds raises instead of corrupting the table."""
    table, observation = game._tables[0], np.zeros(1, game.spec.layout.dtype)[0]
    flow.deal_hidden_anew(table, 0, np.uint64(0))
    for _ in range(6):
        if table.status:
            return
        flow.fill_observation(table, table.seat, observation)
        assert 0 <= observation.vector.min() <= observation.vector.max() <= 1
        assert flow.is_legal(table, flow.heuristic(table))
        flow.advance(table, int(table.offers[table.steps % table.offered]))


@pytest.mark.slow
@settings(max_examples=300)
@given(data=st.data())
def test_positions(name, data):
    known = positions(name)
    try:
        game = sellsword.from_position(data.draw(mutated(data.draw(st.sampled_from(known)), known)))
    except InputError:
        return
    assert game.is_over or game.legal_actions()
    assert sellsword.from_position(game.position()).position() == game.position()
    play_on_in_plain_python(game)


@given(data=st.data())
def test_records(name, data):
    record = data.draw(mutated(played(name, 8).record()) | json_values)
    with suppress(InputError):
        assert sellsword.from_record(record).steps == len(record["actions"])


@given(data=st.data())
def test_recipes(name, data):
    written = recipe_of(f"{name}-quick").plain()
    overrides = data.draw(
        st.dictionaries(
            st.sampled_from(["seed", "version", "options.rules", "seed.x", ".", "mix.rules"]),
            json_values,
            max_size=1,
        )
    )
    with suppress(InputError):
        recipe = resolve(Request("test", written=data.draw(mutated(written)), changes=overrides))
        assert parse_stored(recipe.pinned().plain(), "stored").total_steps == recipe.total_steps


@given(data=st.data())
def test_checkpoints(name, checkpoint, data):
    tensors, header, _ = read_tensors(checkpoint, "checkpoint", 2**30)
    damaged = checkpoint.with_name("damaged.safetensors")
    if data.draw(st.booleans()):
        write_tensors(damaged, tensors, data.draw(mutated(header) | json_values))
    else:
        content = bytearray(checkpoint.read_bytes())
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
        damaged.write_bytes(content[: data.draw(st.sampled_from([None, None, 0, 7, 100, -1]))])
    turn = played(name, 1).turn()
    with suppress(InputError):
        assert sellsword.load_agent(damaged).act(turn, np.random.default_rng(0)) in turn.legal_actions()


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (Record, {"game": "condottiere", "actions": [1] * 1000}),
        (find_game("condottiere").position, {"game": "condottiere", "hands": [[1] * 1000] * 9}),
        (Recipe, {"game": "condottiere", "opponents": [1] * 1000}),
    ],
)
def test_a_long_wrong_list_costs_one_error_and_not_one_for_each_entry(model, data):
    with pytest.raises(ValidationError) as caught:
        model.model_validate(data)
    assert caught.value.error_count() == 1
