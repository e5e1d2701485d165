"""Play very many games with Numba's bounds checks on: NUMBA_BOUNDSCHECK=1 python -m tests.soak.run"""

import argparse
import itertools
import math
import resource
import time
from enum import IntEnum

import numba
import numpy as np

import sellsword
from sellsword.engine import flow
from sellsword.engine.registry import find_game
from sellsword.games.condottiere.cards import CARD_NAMES
from sellsword.kernel import is_over, offer_at, random_below, rule
from sellsword.kernel.table import Status
from tests.soak import conservation

RULE_SETS = {"rules": ["house", "rulebook"]}
DIFFICULTIES = ["easy", "normal", "hard", "heroic"]
GAMES = {
    "condottiere": (conservation.condottiere_is_whole, RULE_SETS),
    "samurai_spirit": (
        conservation.samurai_spirit_is_whole,
        {**RULE_SETS, "difficulty": DIFFICULTIES, "spare_tokens": [False, True]},
    ),
}
# Half of the games have the dials at their defaults.
DIALS = {
    "condottiere": [
        {"hand_size": 1},
        {"hand_size": 15, "bigger_kingdoms": True},
        {"hand_size": 2, "bigger_kingdoms": True, "deck": dict.fromkeys(CARD_NAMES, 2) | {"bishop": 1}},
        {"hand_size": 7, "deck": dict.fromkeys(CARD_NAMES[:6], 0)},
    ],
    "samurai_spirit": [
        {"barricades": 0},
        {"barricades": 20, "plunderers": 52},
        {"plunderers": 2},
        {"barricades": 12, "plunderers": 20},
    ],
}

# Of 16 decisions, how many the heuristic takes, by game in turn. Random play alone rarely gets far.
SKILL = np.array([0, 0, 0, 0, 8, 14, 16])
INSPECT_ONE_STEP_IN = 32
MEMORY_SLACK_MB = 20
ROUNDS = 10


class Count(IntEnum):
    GAMES = 0
    STEPS = 1
    INSPECTED = 2
    WON = 3
    TRUNCATED = 4


def soaker(is_whole):
    @rule
    def inspect(table, observation, tally):
        assert is_whole(table, tally), "cards are not conserved"
        flow.fill_observation(table, random_below(table, table.num_players), observation)
        outside = 0
        for value in observation.vector:
            outside += not (value >= 0) & (value <= 1)
        assert outside == 0, "an observation leaves its space"

    def soak(blanks, tables, observations, tally, first, games, counts):
        for game in range(first, first + games):
            tables[0] = blanks[game % len(blanks)]
            table, skill = tables[0], SKILL[game // len(blanks) % len(SKILL)]
            counts[Count.GAMES] += 1
            flow.deal(table, np.uint64(game))
            while not is_over(table):
                assert table.offered > 0, "the acting seat has no legal action"
                if random_below(table, INSPECT_ONE_STEP_IN) == 0:
                    if random_below(table, 8) == 0:
                        flow.deal_hidden_anew(table, random_below(table, table.num_players), table.rng)
                    inspect(table, observations[0], tally)
                    counts[Count.INSPECTED] += 1
                skilled = skill > 0 and random_below(table, 16) < skill
                action = (
                    flow.heuristic(table) if skilled else offer_at(table, random_below(table, table.offered))
                )
                assert flow.is_legal(table, action), "the heuristic chose an illegal action"
                flow.advance(table, action)
            inspect(table, observations[0], tally)
            paid = 0.0
            for seat in range(table.num_players):
                paid += flow.payoff(table, seat)
            won = table.winners != 0
            assert abs(paid - (table.num_players * won if table.cooperative else 0)) < 1e-9, (
                "rewards don't add up"
            )
            assert won or table.cooperative or table.status == Status.TRUNCATED, (
                "a finished game has no winner"
            )
            counts[Count.STEPS] += table.steps
            counts[Count.WON] += won
            counts[Count.TRUNCATED] += table.status == Status.TRUNCATED

    return soak


def soak_game(name, games):
    spec, (is_whole, choices) = find_game(name), GAMES[name]
    choices = {"num_players": spec.options.seats, **choices}
    options = [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
    options = [one | dials for turned in DIALS[name] for dials in ({}, turned) for one in options]
    blanks = np.zeros(len(options), spec.dtype)
    for number, one in enumerate(options):
        blanks[number] = spec.blank(spec.parse_options(one))[0]
    room = blanks[:1].copy(), np.zeros(1, spec.layout.dtype), np.zeros(128, np.int64)
    soak, counts, memory = spec.compiled(soaker(is_whole)), np.zeros(len(Count), np.int64), []

    options = [spec.parse_options(one).complete() for one in options]
    by_table = {key: [one[key] for one in options] for key in (*choices, *spec.options.dials)}
    batch = sellsword.Batch(spec, len(options), seed=0, **by_table)
    agent, rng, started = sellsword.load_agent("random"), np.random.default_rng(0), time.process_time()
    share = math.ceil(games / ROUNDS)
    for first in range(0, ROUNDS * share, share):
        try:
            soak(blanks, *room, first, share, counts)
        except (AssertionError, IndexError) as error:
            raise SystemExit(f"{name}, game {counts[Count.GAMES] - 1}: {error}") from error
        for _ in range(min(share // 10, 2000)):  # The Python side must not grow either.
            batch.step(agent.act_batch(batch.turns(), rng))
            batch.game(0).turn()
        memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    if memory[-1] - memory[0] > MEMORY_SLACK_MB:
        raise SystemExit(f"{name}: memory grew from {memory[0]:.0f} to {memory[-1]:.0f} MB")
    figures = ", ".join(f"{counts[count]:,} {count.name.lower()}" for count in Count)
    print(f"{name}: {figures}, over {len(options)} sets of options, in {time.process_time() - started:.0f} s")
    print(
        f"  peak memory {memory[0]:.0f} MB after the first tenth, and {memory[-1]:.0f} MB at the end",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10_000_000, help="of each game")
    parser.add_argument("names", nargs="*", default=list(GAMES))
    arguments = parser.parse_args()
    if not numba.config.BOUNDSCHECK:
        parser.error("set NUMBA_BOUNDSCHECK=1")
    for name in arguments.names:
        soak_game(name, arguments.games)
