"""Training and evaluation, at four seats."""

import time
from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits
from torch import nn

from benchmarks import peers
from benchmarks.timing import Workload, median_rates, show
from sellsword import GameSpec
from sellsword.engine.registry import newest_games
from sellsword_training import SelfPlayPPO, evaluate


class SameShape(nn.Module):
    """The network of `recipes/condottiere.toml`, as a user would write it."""

    def __init__(self, spec: GameSpec) -> None:
        super().__init__()
        sizes = pairwise([spec.layout.size, 128, 128, 128])
        self.trunk = nn.Sequential(*(part for pair in sizes for part in (nn.Linear(*pair), nn.ReLU())))
        self.policy, self.value = nn.Linear(128, len(spec.actions)), nn.Linear(128, 1)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        shared = self.trunk(observations)
        return self.policy(shared), self.value(shared)[:, 0]


def plain_model(game: str, **settings: object) -> SelfPlayPPO:
    model = SelfPlayPPO(Path(__file__).parent / "recipes" / f"{game}.toml", device="cpu", **settings)
    model.agent()  # A user's own network is exported once, which is no part of an update.
    return model


def update(model: SelfPlayPPO, seconds: float = 0) -> int:
    """Make one update, or as many as take that long. Returns the steps played."""
    before, started = model.steps, time.perf_counter()
    model.after_update = lambda: time.perf_counter() - started < seconds
    model.learn(log_interval=None, reset_num_timesteps=False)
    return model.steps - before


def updates(model: SelfPlayPPO, tally: Counter[str]) -> Workload:
    """`tally` gets the time of playing and of learning, and how many decisions were learnt from."""
    collect = model.collector.collect

    def timed_collect(*arguments: object) -> object:
        started = time.perf_counter()
        collected = collect(*arguments)
        tally["playing"] += time.perf_counter() - started
        tally["learnt"] += len(collected)
        return collected

    model.collector.collect = timed_collect

    def run() -> int:
        started = time.perf_counter()
        steps = update(model)
        tally["steps"] += steps
        tally["seconds"] += time.perf_counter() - started
        return steps

    return run


def bare_passes(model: SelfPlayPPO) -> Workload:
    """For each decision one forward pass, and one forward and backward pass with an optimiser step."""
    recipe, policy = model.recipe, model.policy
    observations = torch.rand(recipe.minibatch, recipe.spec.layout.size)

    def run() -> int:
        with torch.inference_mode():
            for part in observations.split(recipe.tables):
                policy.logits_and_values(part)
        logits, values = policy.logits_and_values(observations)
        policy.optimizer.zero_grad()
        (logits.square().mean() + values.square().mean()).backward()
        policy.optimizer.step()
        return recipe.minibatch

    return run


def matches() -> Workload:
    """10,000 games between two networks of the plain recipe, after a few updates each."""
    models = [plain_model("condottiere", seed=seed) for seed in (0, 1)]
    for model in models * 15:
        update(model)

    def run() -> int:
        result = evaluate("condottiere", *(model.agent() for model in models), games=10_000, num_players=2)
        return round(result.games * result.means["steps"])

    return run


def main() -> None:
    with threadpool_limits(1, "blas"):
        stock, tallies = "stock MaskablePPO on texas_holdem", {game: Counter() for game in newest_games()}
        workloads = {stock: peers.stock_maskable_ppo()}
        for game in newest_games():
            model, idle = (plain_model(game, num_players=4) for _ in range(2))
            workloads |= {game: updates(model, tallies[game]), f"bare {game}": bare_passes(idle)}
        rates = median_rates(workloads)
        show(stock, rates[stock])
        for game, tally in tallies.items():
            show(f"{game}: training", rates[game], stock, rates[stock])
            learnt = rates[game] * tally["learnt"] / tally["steps"]
            show(f"{game}: decisions learnt from", learnt, "a bare torch loop", rates[f"bare {game}"])
            print(f"{game}: playing takes {tally['playing'] / tally['seconds']:.0%} of the time")

        networks = {"the built-in network": None, "condottiere: a user's module of that shape": SameShape}
        rates = median_rates(
            {name: partial(update, plain_model("condottiere", network=one)) for name, one in networks.items()}
        )
        built_in, own = networks
        show(own, rates[own], built_in, rates[built_in])

        base = partial(SelfPlayPPO, "condottiere-base", device="cpu")
        rates = median_rates({one: partial(update, base(precision=one)) for one in ("float32", "bfloat16")})
        show("condottiere-base in bfloat16", rates["bfloat16"], "float32", rates["float32"])

        peer = "PettingZoo texas_holdem"
        rates = median_rates({peer: peers.aec_steps(peers.texas_holdem()), "match": matches()}, rounds=3)
        show("condottiere: 10,000 games between checkpoints", rates["match"], peer, rates[peer])


if __name__ == "__main__":
    main()
