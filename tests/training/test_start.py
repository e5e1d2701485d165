"""`start_from`: a run that begins with another agent's weights."""

import shutil
import warnings
from dataclasses import replace

import numpy as np
import pytest

from sellsword import InputError, load_agent
from sellsword.agents.networks.architecture import SeatColumns
from sellsword.agents.networks.checkpoint import save_checkpoint
from sellsword_training import sweep, train
from tests.helpers import EVERY_PART, TINY

SETTINGS = {**TINY, **EVERY_PART, "policy_layers": [8]}
STANDING_STILL = {**SETTINGS, "learning_rate": 1e-12, "seed": 1}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return train("condottiere-quick", tmp_path_factory.mktemp("first"), quiet=True, **SETTINGS)


def outputs(agent):
    agent = load_agent(agent)
    observations = np.random.default_rng(0).random((16, agent.spec.layout.size), np.float32)
    return np.column_stack([agent.network.logits(observations), agent.network.forward(observations)[1]])


def test_a_run_begins_with_the_policy_and_the_value_of_its_start(first, tmp_path):
    fresh = train("condottiere-quick", tmp_path / "fresh", quiet=True, **STANDING_STILL)
    assert outputs(fresh) != pytest.approx(outputs(first), abs=1e-2)
    settings = {**STANDING_STILL, "num_players": 3}
    second = train("condottiere-quick", tmp_path / "second", quiet=True, start_from=first, **settings)
    assert outputs(second) == pytest.approx(outputs(first), abs=1e-5)


@pytest.mark.slow
def test_each_run_of_a_sweep_does(first, tmp_path):
    settings = {**STANDING_STILL, "seed": [1], "start_from": first.checkpoint}
    [run] = sweep("condottiere-quick", tmp_path / "sweep", quiet=True, **settings).values()
    assert outputs(run) == pytest.approx(outputs(first), abs=1e-5)


def test_a_resumed_run_keeps_what_it_learnt_and_no_longer_needs_its_start(first, tmp_path):
    start = shutil.copy(first.checkpoint, tmp_path)
    run = train("condottiere-quick", tmp_path / "run", quiet=True, start_from=start, **SETTINGS)
    learnt = outputs(run)
    assert learnt != pytest.approx(outputs(first), abs=1e-2)
    assert (outputs(train(run.folder, resume=True, quiet=True)) == learnt).all()
    (tmp_path / first.checkpoint.name).unlink()
    assert train(run.folder, resume=True, quiet=True, total_steps=2 * run.steps).steps == 2 * run.steps


def test_the_reference_recipe_can_tune_the_shipped_agent(name, tmp_path):
    settings = {"device": "cpu", "total_steps": 1, "baselines": [], "eval_games": 0, "final_eval_games": 0}
    run = train(f"{name}-reference", tmp_path, quiet=True, start_from="ppo", learning_rate=1e-12, **settings)
    assert outputs(run) == pytest.approx(outputs(load_agent("ppo", name)), abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"start_from": "heuristic"}, "has no weights"),
        ({"start_from": "runs/none"}, "no checkpoint or run folder at"),
        ({"game": "samurai_spirit"}, "is for condottiere-v0"),
        ({"blocks": 0, "policy_layers": []}, r"set blocks = 2, policy_layers = \[8\]$"),
    ],
)
def test_a_start_that_does_not_fit_is_refused_before_anything_is_written(
    first, settings, complaint, tmp_path
):
    with pytest.raises(InputError, match=complaint):
        train("condottiere-quick", tmp_path / "run", **{**SETTINGS, "start_from": first, **settings})
    assert not (tmp_path / "run").exists()


def test_so_is_a_network_that_no_recipe_builds(first, tmp_path):
    agent = load_agent(first)
    spec, encoder = agent.spec, agent.network.encoder
    reordered = encoder._replace(columns=SeatColumns(spec.layout, encoder.columns.pieces[::-1]))
    for complaint, change in {
        "needs relu": {"activation": "tanh"},
        "other pieces": {"encoder": reordered},
    }.items():
        save_checkpoint(tmp_path / "odd", spec, replace(agent.network, **change))
        with pytest.raises(InputError, match=complaint):
            train("condottiere-quick", tmp_path / "run", start_from=tmp_path / "odd", **SETTINGS)


def test_a_start_brings_the_settings_of_its_network_that_the_recipe_leaves_out(name, tmp_path):
    quiet = {
        "device": "cpu",
        "total_steps": 256,
        "tables": 32,
        "eval_games": 0,
        "final_eval_games": 0,
        "learning_rate": 1e-12,
    }
    shipped = outputs(load_agent("ppo-v0", name))
    for folder, config in {"bare": {"game": name}, "quick": f"{name}-quick"}.items():
        run = train(config, tmp_path / folder, quiet=True, start_from="ppo-v0", **quiet)
        assert outputs(run) == pytest.approx(shipped, abs=1e-3) and run.recipe.blocks == 2
        with warnings.catch_warnings(action="error"):
            train(config, run.folder, resume=True, quiet=True, start_from="ppo-v0", **quiet)

    deeper = train({"game": name}, tmp_path / "deeper", quiet=True, start_from="ppo-v0", blocks=3, **quiet)
    assert outputs(deeper) == pytest.approx(shipped, abs=1e-3) and len(load_agent(deeper).network.blocks) == 6
