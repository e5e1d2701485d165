"""A network that attends to the last moves of two-seat Condottiere, and a loss that predicts the rival's hand.

Only the loss sees that hand. The end scores the agent's play, and how much the history adds to its guesses.
"""

import argparse

import numpy as np
import torch
from scipy import stats
from torch import nn

from sellsword_training import Collector, SelfPlayPPO, evaluate

HISTORY, BELIEF_WEIGHT, PADDING = 24, 1.0, -1


class Attentive(nn.Module):
    def __init__(self, spec, width=128, memory=32):
        super().__init__()
        self.actions, self.unseen = len(spec.actions), spec.layout.slices["unseen"]
        self.table = nn.Sequential(nn.Linear(spec.layout.size, width), nn.ReLU())
        self.move = nn.Embedding(spec.max_players * self.actions + 1, memory)
        self.age = nn.Embedding(HISTORY, memory)
        self.query = nn.Linear(width, memory)
        self.attention = nn.MultiheadAttention(memory, num_heads=2, batch_first=True)
        self.trunk = nn.Sequential(nn.Linear(width + memory, width), nn.ReLU())
        self.policy = nn.Linear(width, self.actions)
        self.value = nn.Linear(width, 1)
        self.belief = nn.Linear(width, self.unseen.stop - self.unseen.start)

    def forward(self, observations, history):
        table = self.table(observations)
        movers, actions = history.unbind(dim=2)
        # There is a token for each mover and action. Padding is token 0, so there is always one to attend to.
        tokens = torch.where(actions == PADDING, 0, movers * self.actions + actions + 1)
        moves = self.move(tokens) + self.age.weight
        recalled, _ = self.attention(self.query(table)[:, None], moves, moves, need_weights=False)
        shared = self.trunk(torch.cat([table, recalled[:, 0]], dim=1))
        # The guess starts from the cards that the seat has not seen. Only the loss reads it.
        guess = self.belief(shared) + (observations[:, self.unseen] + 0.01).log()
        return self.policy(shared), self.value(shared), guess


def belief_error(model, observations, history, hidden):
    """For each row, the cross-entropy of the guess at the kind of a card drawn from the rival's hand."""
    hand = model.spec.layout.split(hidden[:, 0])["hand"]
    guess = model.network(observations, history)[2]
    return nn.functional.cross_entropy(guess, nn.functional.normalize(hand, p=1), reduction="none")


class BeliefPPO(SelfPlayPPO):
    def loss(self, minibatch):
        # Half of the guesses are made without the history, so that the end can compare two trained guesses.
        history = minibatch.history.clone()
        history[::2] = PADDING
        error = minibatch.mean(belief_error(self, minibatch.observations, history, minibatch.hidden))
        self.record(belief_loss=error)
        return super().loss(minibatch) + BELIEF_WEIGHT * error


@torch.no_grad()
def score_guesses(model):
    """On new games against the heuristic, wherever it holds a card."""
    collector = Collector(
        "condottiere",
        200,
        seed=1000,
        opponents="heuristic-v0",
        opponent_share=1,
        history=HISTORY,
        num_players=2,
    )
    decisions = collector.collect(model.agent(), steps=200)
    rows = model.spec.layout.split(decisions.hidden[:, 0])["hand"].any(axis=1)
    observations, history, hidden = (
        torch.from_numpy(column[rows])
        for column in (decisions.observations, decisions.history, decisions.hidden)
    )
    informed = belief_error(model, observations, history, hidden).numpy()
    blind = belief_error(model, observations, torch.full_like(history, PADDING), hidden).numpy()
    print(f"Error in nats a card: {informed.mean():.3f} with the history, and {blind.mean():.3f} without")

    # The decisions at one table are alike, so the interval is over the tables.
    tables = decisions.tables[rows]
    gains = np.bincount(tables, blind - informed) / np.bincount(tables)
    low, high = stats.ttest_1samp(gains, 0).confidence_interval()
    print(f"The history gains {gains.mean():.4f} ({low:.4f} to {high:.4f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--steps", type=int, default=2_000_000, help="moves to play, the heuristic's included"
    )
    parser.add_argument("--games", type=int, default=2000, help="games against each rival at the end")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    model = BeliefPPO(
        {"game": "condottiere"},
        num_players=2,
        network=Attentive,
        history=HISTORY,
        opponents=["heuristic-v0"],
        opponent_share=0.8,
        tables=512,
        minibatch=1024,
        entropy=0.02,
        seed=args.seed,
        device="cpu",
        threads=1,
        verbose=1,
    )
    model.learn(args.steps, log_interval=25)

    score_guesses(model)
    for rival in ("random", "heuristic-v0"):
        result = evaluate("condottiere", model.agent(), against=rival, games=args.games, num_players=2)
        low, high = result.win_rate_ci
        print(f"Against {rival}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")
