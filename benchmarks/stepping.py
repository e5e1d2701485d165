"""Stepping and copying, at four seats."""

import gymnasium
import numpy as np

import sellsword
from benchmarks import peers
from benchmarks.timing import Workload, median_rates, show
from sellsword.engine import flow
from sellsword.engine.registry import find_game, newest_games
from sellsword.kernel import is_over, offer_at, random_below


def batch_steps(game: str, threads: int, tables: int = peers.TABLES) -> Workload:
    batch = sellsword.Batch(game, tables, seed=0, threads=threads)
    agent, rng = sellsword.load_agent("random"), np.random.default_rng(0)

    def run() -> int:
        for _ in range(20):
            batch.step(agent.act_batch(batch.turns(), rng))
        return 20 * tables

    return run


def filling(game: str) -> Workload:
    """Merely zeroing a batch's observations, which no step can beat."""
    observations = sellsword.Batch(game, peers.TABLES).observations.view(np.uint8)
    return lambda: observations.fill(0) or peers.TABLES


def play_out(blanks: np.ndarray, tables: np.ndarray, first_seed: int, games: int) -> int:
    steps = 0
    for seed in range(first_seed, first_seed + games):
        tables[0] = blanks[0]
        table = tables[0]
        flow.deal(table, np.uint64(seed))
        while not is_over(table):
            flow.advance(table, offer_at(table, random_below(table, table.offered)))
        steps += table.steps
    return steps


def playouts(game: str) -> Workload:
    spec, rng = find_game(game), np.random.default_rng(0)
    blanks = spec.blank(spec.parse_options({}))
    return lambda: spec.compiled(play_out)(blanks, blanks.copy(), rng.integers(2**40), 2000)


def copies(game: str) -> Workload:
    state, agent = sellsword.new_game(game, 0), sellsword.load_agent("heuristic")
    for _ in range(20):
        state.apply(agent.act(state.turn()))
    return lambda: len([state.clone() for _ in range(100)])


def vector_steps(tables: int, mode: str) -> Workload:
    envs = gymnasium.make_vec("sellsword/Condottiere-v0", tables, mode, opponents="heuristic")
    masks, rng = envs.reset(seed=0)[1]["action_mask"], np.random.default_rng(0)

    def run() -> int:
        nonlocal masks
        masks = envs.step((masks * (1 + rng.random(masks.shape, np.float32))).argmax(axis=1))[-1][
            "action_mask"
        ]
        return tables

    return run


def main() -> None:
    pgx = "Pgx leduc_holdem"
    workloads = {
        "PettingZoo texas_holdem": peers.aec_steps(peers.texas_holdem()),
        "OpenSpiel hanabi": peers.open_spiel_hanabi(),
        pgx: peers.pgx_leduc_holdem(),
        "deepcopy of tictactoe": peers.tictactoe_copies(),
        "SyncVectorEnv": vector_steps(1024, "sync"),
    }
    compared = dict.fromkeys(workloads, ())
    for game in newest_games():
        own = {
            f"{game}: AEC": (peers.aec_steps(sellsword.env(game)), "PettingZoo texas_holdem"),
            f"{game}: Batch, two threads": (batch_steps(game, 2), pgx, f"{game}: Batch, one thread"),
            f"{game}: Batch, one thread": (batch_steps(game, 1), f"{game}: filling observations"),
            f"{game}: filling observations": (filling(game),),
            f"{game}: playouts, one thread": (playouts(game),),
            f"{game}: copying a State": (copies(game), "deepcopy of tictactoe"),
        }
        workloads |= {name: entry[0] for name, entry in own.items()}
        compared |= {name: entry[1:] for name, entry in own.items()}
    workloads["condottiere: vector environment"] = vector_steps(1024, "vector_entry_point")
    compared["condottiere: vector environment"] = ("SyncVectorEnv",)

    rates = median_rates(workloads)
    for name, others in compared.items():
        for other in others or [""]:
            show(name, rates[name], other, rates.get(other))


if __name__ == "__main__":
    main()
