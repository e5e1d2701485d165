"""A user's own networks, loss and agent."""

import torch
from torch import nn

from sellsword_training import SelfPlayPPO


class Small(nn.Module):
    def __init__(self, spec, width=8, layers=(4,)):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(spec.layout.size, width), nn.Tanh())
        self.policy, self.value = nn.Linear(width, len(spec.actions)), nn.Linear(width, 1)

    def forward(self, observations):
        shared = self.trunk(observations)
        return self.policy(shared), self.value(shared)


class Remembering(nn.Module):
    """It has all that could be lost on the way: a history, running statistics, dropout, and an unused head."""

    def __init__(self, spec, width=8):
        super().__init__()
        self.moves = nn.Embedding(len(spec.actions) + 1, width)
        self.trunk = nn.Sequential(nn.Linear(spec.layout.size, width), nn.BatchNorm1d(width), nn.Dropout(0.2))
        self.policy, self.value, self.guess = (nn.Linear(width, size) for size in (len(spec.actions), 1, 2))

    def shared(self, observations, history):
        order = torch.linspace(0, 1, history.shape[1], device=history.device)[:, None]
        return self.trunk(observations) + (self.moves(history[..., 1] + 1) * order + history[..., :1]).mean(
            dim=1
        )

    def forward(self, observations, history):
        shared = self.shared(observations, history)
        return self.policy(shared), self.value(shared)[:, 0]


class Guessing(SelfPlayPPO):
    def loss(self, minibatch):
        guess = self.network.guess(self.network.shared(minibatch.observations, minibatch.history))
        self.record(guess=(error := (guess - minibatch.hidden.mean(dim=2)[:, :1]).square().mean()))
        return super().loss(minibatch) + error


def last_legal(observations, masks, rng):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
