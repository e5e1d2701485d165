"""How true an agent's values are in self-play: python -m benchmarks.critic AGENT GAME [OPTION=VALUE...]"""

import sys

import numpy as np

import sellsword
from sellsword_training import Collector
from sellsword_training.cli.arguments import key_values

TABLES, STEPS, CALLS = 512, 1024, 8  # Over 10,000 games.
SETTLED = 0.6  # The games of the earlier decisions of a call have ended by its end.


def tenths(name: str, game: str, **options: object) -> list[tuple[float, float]]:
    """For each tenth of the values, their mean and that of the returns that follow, extra rewards included."""
    agent = sellsword.load_agent(name, game)
    stage_reward, shaping = agent.added_rewards()
    rewards = {"as_team": agent.spec.cooperative, "shaping": shaping, "stage_reward": stage_reward}
    collector, found = Collector(game, TABLES, seed=77, lean=True, **rewards, **options), []
    for _ in range(CALLS):
        decisions = collector.collect(agent, STEPS)
        pairs = np.column_stack([decisions.values, decisions.values + decisions.advantages(1, 1)])
        found.append(pairs[: int(SETTLED * len(pairs))])
        del decisions
    pairs = np.concatenate(found)
    return [tuple(part.mean(axis=0)) for part in np.array_split(pairs[pairs[:, 0].argsort()], 10)]


if __name__ == "__main__":
    means = tenths(*sys.argv[1:3], **key_values(sys.argv[3:]))
    print("values ", *(f"{value:6.3f}" for value, _ in means))
    print("returns", *(f"{earned:6.3f}" for _, earned in means))
    print(f"The largest gap is {max(abs(value - earned) for value, earned in means):.3f}.")
