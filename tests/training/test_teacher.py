"""A recipe's `teacher`, and its `log_barrier`."""

import numpy as np
import pytest

import sellsword
from sellsword_training import Collector, SelfPlayPPO, train
from tests.helpers import first_legal
from tests.training.runs import MODEL, QUIET, read_log, weights


def model_of(name, **settings):
    return SelfPlayPPO({"game": name, **MODEL}, **settings)


def test_the_teacher_advises_on_each_decision_and_plays_none(name):
    collector = Collector(name, 16, seed=0, teacher=first_legal)
    for _ in range(2):  # The second has the decisions that the first left open.
        decisions = collector.collect("random", 8)
        assert (decisions.advice == decisions.masks.argmax(axis=1)).all()
        assert (decisions.advice != decisions.actions).any()


def test_without_one_the_advice_is_the_action(name):
    decisions = Collector(name, 16, seed=0).collect("random", 8)
    assert (decisions.advice == decisions.actions).all()


@pytest.mark.slow
def test_the_policy_learns_the_teachers_choices(name):
    def agreement(**settings):
        agent = model_of(name, learning_rate=0.05, **settings).learn(10_000).agent()
        decisions = Collector(name, 64, seed=1).collect(agent, 16)
        return (decisions.actions == decisions.masks.argmax(axis=1)).mean()

    assert agreement(teacher=first_legal, teacher_weight=10, teacher_until=1) > agreement() + 0.25


def test_it_is_asked_only_in_its_part_of_the_first_call_of_learn():
    asked = []

    def teacher(observations, masks, rng):
        asked.append(model.steps)
        return masks.argmax(axis=1)

    model = model_of("condottiere", teacher=teacher, teacher_until=0.5)
    update = model.recipe.tables * model.recipe.rollout_steps
    model.learn(4 * update).learn(4 * update)
    assert update < max(asked) < 2 * update


def test_a_run_stores_its_version_and_resumes_as_if_unbroken(name, tmp_path):
    recipe = {"game": name, **QUIET, "teacher": "heuristic", "teacher_until": 1, "log_barrier": 0.1}
    unbroken = train(recipe, tmp_path / "unbroken", quiet=True)
    stopped = train(recipe, tmp_path / "stopped", quiet=True, callback=lambda *_: False)
    assert stopped.steps < unbroken.steps
    resumed = train(stopped.folder, resume=True, quiet=True)
    assert weights(resumed.folder) == weights(unbroken.folder)
    assert resumed.recipe.teacher == "heuristic-v0"
    assert {"train/teacher_loss", "train/barrier_loss"} <= read_log(resumed.folder)[-1].keys()


def test_a_trained_agent_is_not_taught_again_unless_that_is_asked_for(name, tmp_path):
    model = SelfPlayPPO(f"{name}-quick", **MODEL)
    file = model.save(tmp_path / "model")
    assert model.recipe.teacher == "heuristic-v0"
    assert SelfPlayPPO.load(file).recipe.teacher is None
    assert SelfPlayPPO(f"{name}-quick", start_from=file, tables=4).recipe.teacher is None
    assert SelfPlayPPO.load(file, teacher="random").recipe.teacher == "random"


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"teacher_until": 0.5}, "there is no teacher"),
        ({"teacher": "random", "teacher_weight": 0}, "never asked"),
    ],
)
def test_settings_that_would_do_nothing_get_a_warning(settings, warning):
    with pytest.warns(UserWarning, match=warning):
        model_of("condottiere", **settings)


def test_a_teacher_of_another_game_is_refused_before_anything_is_written(tmp_path):
    teacher = sellsword.load_agent("ppo-v0", "samurai_spirit", greedy=True)
    with pytest.raises(sellsword.InputError, match="plays samurai_spirit-v0"):
        train("condottiere-quick", tmp_path / "run", teacher=teacher, **QUIET)
    assert not (tmp_path / "run").exists()


def test_the_barrier_brings_back_actions_that_the_entropy_bonus_has_lost():
    def rarest(**settings):
        recipe = {
            "game": "samurai_spirit",
            "tables": 64,
            "device": "cpu",
            "threads": 1,
            "start_from": "ppo-v0",
        }
        agent = SelfPlayPPO(recipe, minibatch=256, **settings).learn(4096).agent()
        turns = sellsword.Batch("samurai_spirit", 256, seed=0).turns()
        return np.median(np.where(turns.masks, agent.probabilities_batch(turns), 1).min(axis=1))

    assert rarest(log_barrier=0.1) > 100 * rarest(entropy=0.1)
