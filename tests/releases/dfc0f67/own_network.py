"""A user's own network, loss and callback. A stored run holds the hash of this file, so it may not change."""

import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import sellsword_training

COLUMNS = ["observations", "masks", "history", "actions", "log_probs", "values", "advice"]
COLUMNS += ["advantages", "returns", "hidden"]


class Net(nn.Module):
    def __init__(self, spec, width=8):
        super().__init__()
        hand = spec.layout.slices["hand"]
        self.trunk = nn.Linear(spec.layout.size, width)
        self.move = nn.Embedding(len(spec.actions) + 1, width)
        self.policy = nn.Linear(width, len(spec.actions))
        self.value = nn.Linear(width, 1)
        self.guess = nn.Linear(width, hand.stop - hand.start)

    def forward(self, observations, history):
        shared = torch.tanh(self.trunk(observations) + self.move(history[..., 1] + 1).mean(dim=1))
        return self.policy(shared), self.value(shared), self.guess(shared)


class Guessing(sellsword_training.SelfPlayPPO):
    def loss(self, minibatch):
        rival = self.spec.layout.split(minibatch.hidden[:, 0])
        guess = self.network(minibatch.observations, minibatch.history)[2]
        error = nn.functional.binary_cross_entropy_with_logits(guess, (rival["hand"] > 0).float())
        self.record(guess_loss=error)
        return super().loss(minibatch) + 0.5 * error


class Extended(sellsword_training.SelfPlayPPO):
    """It adds a layer to the built-in network, and a parameter to the optimiser."""

    def __init__(self, config, weight=0.5, **settings):
        super().__init__(config, **settings)
        self.weight, self.ent_coef, self.columns = weight, 0.125, {}
        self.network.extra = nn.Linear(self.spec.layout.size, 2)
        self.offset = nn.Parameter(torch.zeros(1))
        self.policy.optimizer.add_param_group({"params": [self.offset]})

    def loss(self, minibatch):
        for name in COLUMNS:
            column = getattr(minibatch, name)
            self.columns[name] = None if column is None else [str(column.dtype), *column.shape[1:]]
        error = (self.network.extra(minibatch.observations) + self.offset - 1).square().mean()
        self.record(extra_loss=error)
        return super().loss(minibatch) + self.weight * error


class Watcher(BaseCallback):
    def __init__(self, steps):
        super().__init__()
        self.steps, self.seen = steps, {}

    def _on_step(self):
        names = ("actions", "rewards", "dones", "infos", "new_obs")
        self.seen |= {name: len(self.locals[name]) for name in names}
        self.logger.record("mine/calls", self.n_calls)
        return self.n_calls < self.steps

    def _on_rollout_end(self):
        self.seen["decisions"] = isinstance(self.model.rollout_buffer.decisions, sellsword_training.Decisions)
