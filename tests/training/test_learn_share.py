"""`learn_share` leaves out decisions without changing what is learnt."""

import shutil

import numpy as np
import pytest
import torch

from sellsword import Batch, InputError, load_agent
from sellsword_training import SelfPlayPPO
from sellsword_training.distributed.workers import ALONE
from sellsword_training.ppo.selection import sampled
from tests.helpers import EVERY_PART, ROOT, recipe_of
from tests.training.runs import MODEL, resume, train


def filled(name, steps=8, **settings):
    model = SelfPlayPPO({"game": name, **MODEL}, **settings)
    model.rollout_buffer.fill(model.collector.collect(model.policy.in_numpy, steps))
    return model


@pytest.mark.parametrize("share", [0.05, 0.3, 0.9])
def test_a_sample_has_its_share_and_the_means_of_the_whole(share, rng):
    """As near a win: many small gains, and a few large losses."""
    advantages = np.where(rng.random(400_000) < 0.1, -0.9, 0.1).astype(np.float32)
    is_unlikely = rng.random(len(advantages)) < 0.2
    rows, weights = sampled(advantages, np.log(np.where(is_unlikely, 0.1, 0.99)), share, rng, ALONE)
    assert len(rows) / len(advantages) == pytest.approx(share, rel=0.02)
    assert advantages[rows].mean() < -0.005 and is_unlikely[rows].mean() > 0.215
    for column in (advantages, is_unlikely, np.ones(len(advantages))):
        assert (weights * column[rows]).mean() == pytest.approx(column.mean(), abs=0.004 / share**0.5)


def test_advantages_that_are_all_zero_are_sampled_evenly(rng):
    rows, weights = sampled(np.zeros(1000), np.zeros(1000), 0.5, rng, ALONE)
    assert 400 < len(rows) < 600 and weights == pytest.approx(1)


def test_the_gradient_of_many_samples_is_that_of_all_the_decisions(name):
    """The largest advantages alone pull the value elsewhere."""

    def gradient(samples, **settings):
        model = filled(name, 150, teacher="heuristic", log_barrier=0.1, **settings)
        model._follow_teacher(1)
        rollout = model.rollout_buffer
        for _ in range(samples):
            rollout.fill(rollout.decisions)
            (model.loss(next(rollout.get())) / samples).backward()
        heads = model.network.action_net, model.network.value_net
        return [torch.cat([head.weight.grad.flatten(), head.bias.grad]) for head in heads]

    whole = gradient(1)
    sample, largest = gradient(100, learn_share=0.3), gradient(1, learn_share=0.3, learn_from="largest")
    for expected, found, biased in zip(whole, sample, largest, strict=True):
        assert (found - expected).norm() < 0.1 * expected.norm() < (biased - expected).norm()


def test_the_largest_advantages_are_of_either_sign(name):
    rollout = filled(name, learn_share=0.25, learn_from="largest").rollout_buffer
    sizes = np.sort(np.abs(rollout.decisions.advantages(rollout.gamma, rollout.gae_lambda)))
    assert rollout.pos == pytest.approx(len(sizes) / 4, abs=2)
    assert np.array_equal(np.sort(np.abs(rollout.advantages)), sizes[-rollout.pos :])
    whole = filled(name).rollout_buffer
    assert whole.pos == len(whole.decisions) and next(whole.get()).weights is None
    assert rollout.explained_variance() == whole.explained_variance()


def test_a_stored_run_goes_on_as_it_began_and_its_recipe_now_samples(tmp_path):
    files = ROOT / "tests" / "releases" / "1d9a1a1" / "files"
    run = shutil.copytree(files / "condottiere-run", tmp_path / "run")
    assert recipe_of(run / "config.toml").learn_from == "sample"
    assert SelfPlayPPO.load(run).recipe.learn_from == "sample"
    for steps in (1024, 1280):
        assert resume(run, total_steps=steps).recipe.learn_from == "largest"


@pytest.mark.parametrize("shape", [{"seat_tokens": 4}, EVERY_PART])
def test_value_only_changes_the_values_and_no_logit(name, shape, tmp_path):
    start = train(tmp_path / "start", name, **shape)
    whole = train(tmp_path / "whole", name, **shape, start_from=start, value_only=True)
    observations = Batch(name, 8, 0).observations
    for run in (whole, resume(whole.folder)):
        before, after = (load_agent(one).forward(observations) for one in (start, run))
        assert np.array_equal(before[0], after[0]) and not np.allclose(before[1], after[1])
    assert not SelfPlayPPO.load(whole.folder).recipe.value_only
    with pytest.raises(InputError, match="value_only needs start_from"):
        train(tmp_path / "new", name, value_only=True)


def test_a_mean_that_would_broadcast_is_refused():
    minibatch = next(filled("condottiere", learn_share=0.5).rollout_buffer.get())
    with pytest.raises(InputError, match="one number for each row"):
        minibatch.mean(minibatch.returns[:, None])


def test_a_choice_among_all_the_decisions_is_said_to_be_idle():
    with pytest.warns(UserWarning, match="learn_from has no effect"):
        recipe_of({"game": "condottiere"}, learn_from="largest")
