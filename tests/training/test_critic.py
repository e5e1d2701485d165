"""`learn_share` leaves decisions out, and the value must still learn the mean of all the returns."""

import tomllib
from types import SimpleNamespace

import numpy as np
import pytest
import tomli_w
import torch

import sellsword_training
from sellsword_training import SelfPlayPPO
from tests.training import runs

ROWS = 200_000


def learnt_value(**settings):
    """Where the value's loss is least, if one game in five is won. The value starts out right, at 0.2."""
    model = SelfPlayPPO({"game": "condottiere", **runs.MODEL, "learn_share": 0.33, "entropy": 0, **settings})
    rng, rollout, zeros = np.random.default_rng(0), model.rollout_buffer, np.zeros(ROWS, np.float32)
    returns = (rng.random(ROWS) < 0.2) + rng.normal(0, 0.01, ROWS)
    rollout.fill(
        SimpleNamespace(
            advantages=lambda *_: (returns - 0.2).astype(np.float32),
            indices=np.arange(ROWS),
            values=zeros + 0.2,
            **dict.fromkeys(("actions", "log_probs", "rewards"), zeros),
        )
    )
    assert rollout.pos == pytest.approx(0.33 * ROWS, rel=0.01)
    assert np.isin(np.flatnonzero(returns > 0.5), rollout.indices).all()  # The policy gets every surprise.

    value, rows = torch.tensor(0.0, requires_grad=True), torch.zeros(rollout.pos)
    model.policy.evaluate_all_actions = lambda *_: (value + rows, rows[:, None], rows)
    minibatch = SimpleNamespace(
        **dict.fromkeys(("observations", "masks", "history", "secrets", "log_probs"), rows),
        **{
            name: torch.from_numpy(getattr(rollout, name))
            for name in ("advantages", "returns", "value_weights")
        },
        actions=rows.long(),
    )
    [slope] = torch.autograd.grad(model.loss(minibatch), value, create_graph=True)
    return -(slope / torch.autograd.grad(slope, value)[0]).item()


def test_the_value_learns_the_mean_return_of_all_decisions():
    assert learnt_value() == pytest.approx(0.2, abs=0.005)
    assert learnt_value(unbiased_value=False) == pytest.approx(0.6, abs=0.02)


def test_a_run_from_before_the_setting_goes_on_as_it_began(tmp_path):
    settings = {"game": "condottiere", **runs.QUIET, "learn_share": 0.5, "unbiased_value": False}
    whole = sellsword_training.train(settings, tmp_path / "whole", quiet=True)
    sellsword_training.train(settings, tmp_path / "parts", quiet=True, callback=lambda *_: False)
    stored = tomllib.loads((file := tmp_path / "parts" / "config.toml").read_text())
    del stored["unbiased_value"]
    file.write_text(tomli_w.dumps(stored))
    assert runs.weights(runs.resume(tmp_path / "parts", total_steps=1024)) == runs.weights(whole)
    assert runs.weights(runs.train(tmp_path / "new", learn_share=0.5)) != runs.weights(whole)
