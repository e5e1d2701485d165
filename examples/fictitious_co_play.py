"""Fictitious co-play (Strouse and others, 2021) for a pair of samurai: python examples/fictitious_co_play.py

A partner trains beside several self-play agents, each at several levels of skill. It is then tested beside
agents that it has never met, and compared with one that had as many samples of self-play.
"""

import argparse

from sellsword_training import SelfPlayPPO, compare, tournament

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=3, help="how many self-play agents")
parser.add_argument("--steps", type=int, default=6_000_000, help="the learner's decisions in each run")
parser.add_argument("--games", type=int, default=2000, help="in each cell of the table")
args = parser.parse_args()

PAIR = {"games": args.games, "num_players": 2}


def new_model(seed, **settings):
    """Without the recipe's teacher, the agents share no habits from the start."""
    return SelfPlayPPO("samurai_spirit-quick", seed=seed, teacher=None, num_players=2, **settings)


def trained_in_self_play(seed):
    """The agent after a tenth of its run, after half of it, and at the end."""
    model, past = new_model(seed), []
    model.after_update = lambda: past.append(model.agent()) or True
    model.learn(args.steps)
    return past[len(past) // 10], past[len(past) // 2], past[-1]


teammates = [agent for seed in range(args.seeds) for agent in trained_in_self_play(seed)]

# Only its own decisions count, or it would get half the samples of a self-play agent.
partner = new_model(args.seeds, count_steps="learner")
partner.set_opponents(teammates, share=1)
partner.learn(args.steps)

agents = {"co-play": partner.agent(), "self-play": teammates[-1]}
print(tournament("samurai_spirit", agents, against="population-v0", **PAIR))

result = compare("samurai_spirit", *agents.values(), teammates="population-v0", seed=1, **PAIR)
low, high = result.difference_ci
print(f"Beside strangers, co-play wins {result.a.win_rate:.1%} and self-play {result.b.win_rate:.1%}.")
print(f"The difference is {100 * result.difference:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f}).")
