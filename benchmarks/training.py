"""Training and evaluation, at four seats."""

import time
from collections import Counter

import torch
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.timing import Workload, median_rates, show
from sellsword import load_agent
from sellsword.engine.registry import newest_games
from sellsword_training import evaluate
from sellsword_training.ppo.algorithm import Trainer
from sellsword_training.recipe import parse_recipe, read_recipe


def quick_trainer(game: str, **settings: int) -> Trainer:
    recipe = parse_recipe(read_recipe(f"{game}-quick")[1], settings, game)
    return Trainer(recipe, [load_agent(name) for name in recipe.named_opponents], "cpu")


def updates(trainer: Trainer, tally: Counter[str]) -> Workload:
    """`tally` gets the time of playing and of learning, and how many decisions were learnt from."""
    collect = trainer.collector.collect

    def timed_collect(*arguments: object) -> object:
        started = time.perf_counter()
        collected = collect(*arguments)
        tally["playing"] += time.perf_counter() - started
        return collected

    trainer.collector.collect = timed_collect

    def run() -> int:
        before, started = trainer.steps, time.perf_counter()
        tally["learnt"] += trainer.update()["rollout/learnt"]
        tally["steps"] += trainer.steps - before
        tally["seconds"] += time.perf_counter() - started
        return trainer.steps - before

    return run


def bare_passes(trainer: Trainer) -> Workload:
    """For each decision one forward pass, and one forward and backward pass with an optimiser step."""
    recipe, policy = trainer.recipe, trainer.learner.policy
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
    """10,000 games between two networks of the quick recipe, after a few updates each."""
    trainers = [quick_trainer("condottiere", seed=seed) for seed in (0, 1)]
    for trainer in trainers * 15:
        trainer.update()

    def run() -> int:
        result = evaluate(
            "condottiere", *(trainer.agent() for trainer in trainers), games=10_000, num_players=2
        )
        return round(result.games * result.means["steps"])

    return run


def main() -> None:
    with threadpool_limits(1, "blas"):
        stock, tallies = "stock MaskablePPO on texas_holdem", {game: Counter() for game in newest_games()}
        workloads = {stock: peers.stock_maskable_ppo()}
        for game in newest_games():
            trainer, idle = (quick_trainer(game, num_players=4) for _ in range(2))
            workloads |= {game: updates(trainer, tallies[game]), f"bare {game}": bare_passes(idle)}
        rates = median_rates(workloads)
        show(stock, rates[stock])
        for game, tally in tallies.items():
            show(f"{game}: training", rates[game], stock, rates[stock])
            learnt = rates[game] * tally["learnt"] / tally["steps"]
            show(f"{game}: decisions learnt from", learnt, "a bare torch loop", rates[f"bare {game}"])
            print(f"{game}: playing takes {tally['playing'] / tally['seconds']:.0%} of the time")

        peer = "PettingZoo texas_holdem"
        rates = median_rates({peer: peers.aec_steps(peers.texas_holdem()), "match": matches()}, rounds=3)
        show("condottiere: 10,000 games between checkpoints", rates["match"], peer, rates[peer])


if __name__ == "__main__":
    main()
