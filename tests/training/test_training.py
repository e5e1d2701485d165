import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sellsword
from sellsword import InputError
from sellsword_training import evaluate, exploit, train
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.request import recipe_names, shipped_recipe
from tests.helpers import TINY
from tests.training.runs import read_log, snapshots_of

SMALL = {
    "tables": 256,
    "rollout_steps": 16,
    "minibatch": 512,
    "trunk": [64],
    "device": "cpu",
    "threads": 1,
    "eval_games": 0,
}


@pytest.mark.slow
def test_self_play_really_learns(tmp_path):
    settings = {**SMALL, "opponents": "snapshots", "baselines": "random", "final_eval_games": 400}
    untrained = train("condottiere-quick", tmp_path / "0", quiet=True, total_steps=1, **settings)
    trained = train("condottiere-quick", tmp_path / "1", quiet=True, total_steps=400_000, **settings)
    assert untrained.evaluations[0].win_rate < 0.6
    assert trained.evaluations[0].win_rate > 0.9


@pytest.mark.slow
def test_a_team_really_learns_and_does_not_collapse_to_passing(tmp_path):
    run = train(
        "samurai_spirit-quick", tmp_path, quiet=True, total_steps=300_000, final_eval_games=400, **SMALL
    )
    assert evaluate("samurai_spirit", "random", games=400).means["rounds_survived"] < 0.05
    assert run.evaluations[0].means["rounds_survived"] > 0.8


def test_a_run_leaves_its_agent_snapshots_and_logs_and_can_be_the_next_runs_opponent(name, tmp_path):
    generator = torch.get_rng_state()
    first = train(f"{name}-quick", tmp_path / "first", quiet=True, **TINY)
    assert torch.equal(generator, torch.get_rng_state())
    assert len(snapshots_of(first.folder)) == 3
    log = read_log(first.folder)
    assert [row["steps"] for row in log] == list(range(0, 2049, 256))
    assert sum(any(column.startswith("win_rate/") for column in row) for row in log) == 3
    assert len(EventAccumulator(str(first.folder / "tensorboard")).Reload().Scalars("train/value_loss")) == 8

    second = train(
        f"{name}-quick", tmp_path / "2", quiet=True, opponents=first.checkpoint, opponent_share=1, **TINY
    )
    assert sum(row["rollout/learnt"] for row in read_log(second.folder)[1:]) < 0.7 * second.steps


def test_the_default_folder_is_a_new_one_each_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [
        train("condottiere-quick", resume=resume, quiet=True, **TINY).folder
        for resume in (False, False, True)
    ]
    assert [folder.name for folder in folders] == [
        "condottiere-quick",
        "condottiere-quick-2",
        "condottiere-quick-2",
    ]


@pytest.mark.parametrize("recipe", recipe_names())
def test_each_shipped_recipe_is_valid(recipe):
    assert recipe.startswith(Recipe.parse(shipped_recipe(recipe), recipe).game)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"total_step": 5}, "Did you mean 'total_steps'"),
        ({"num_players": 7}, "from 2 to 6"),
        ({"opponents": "heurstic"}, "Did you mean 'heuristic'"),
        ({"baselines": "nobody"}, "unknown agent"),
        ({"device": "tpu"}, "not available"),
        ({"shaping": 1}, "condottiere has none"),
        ({"stage_reward": 1}, "needs a co-operative game with stages"),
        ({"trunk": [16384] * 3}, "limit is 100,000,000"),
        ({"trunk": [4096], "blocks": 3}, "limit is 100,000,000"),
        ({"critic_sees": "hnad", "value_layers": [8]}, "Did you mean 'hand'"),
        ({"critic_sees": "hand"}, "needs value_layers"),
        ({"learn_share": 0}, "learn_share"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"curriculum": [{"until": 0.5, "options": {"rules": "mine"}}]}, "unknown rule set"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(settings, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        train("condottiere-quick", tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_exploit_finds_the_weakness_of_a_weak_agent():
    alone = {**SMALL, "teacher": None}  # Copying the heuristic would be enough to pass.
    result = exploit("condottiere", "random", 200_000, games=400, quiet=True, overrides=alone, num_players=2)
    assert (result.par, result.steps // 1000) == (0.5, 200)
    assert 0.3 < result.gain_ci[0] < result.gain < result.gain_ci[1]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["ppo-v0", "heuristic", "own"])
def test_a_warm_response_begins_as_its_target_or_else_as_the_shipped_agent(
    name, target, checkpoint, tmp_path
):
    target = checkpoint if target == "own" else target
    small = {"tables": 8, "device": "cpu", "threads": 1, "learning_rate": 1e-12}
    asked = {"games": 8, "quiet": True, "overrides": small, "warm": True, "out": tmp_path / "run"}
    result = exploit(name, target, 256, **asked)
    start = sellsword.load_agent("ppo" if target == "heuristic" else target, name)
    seen = sellsword.Batch(name, 4, seed=0).observations
    assert result.start.sha256 == start.sha256
    response = sellsword.load_agent(tmp_path / "run")
    assert response.logits(seen) == pytest.approx(start.logits(seen), abs=1e-3)
    if target != checkpoint:
        trained = sellsword.load_agent("ppo-v1", name) if start.config.get("value_only") else start
        for key in ("critic_sees", "learn_share", "gae_lambda", "value_weight"):
            assert response.config[key] == trained.config[key]
    assert exploit(name, target, 512, resume=True, **asked).steps == 512


def test_in_a_team_game_par_is_the_targets_own_win_rate():
    small = {key: value for key, value in TINY.items() if key != "total_steps"}
    with pytest.warns(UserWarning, match="failed to reach par.*--warm"):
        result = exploit(
            "samurai_spirit", "heuristic", 2048, games=400, quiet=True, overrides=small, num_players=2
        )
    assert result.start is None
    assert result.par == evaluate("samurai_spirit", "heuristic", games=200, num_players=2).win_rate
    assert result.gain_ci[0] < result.gain < result.gain_ci[1] < 0
