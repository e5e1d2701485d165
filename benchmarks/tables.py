"""The speed of `view()` and of `game_log`, and how the log grows with the games: python -m benchmarks.tables"""

import time
import tracemalloc
from functools import partial

from benchmarks.timing import median_rates, show
from sellsword import State, load_agent, new_game
from sellsword_training import Evaluation, evaluate, game_log

GAMES = ("condottiere", "samurai_spirit")
FEW, MANY = 10, 100


def tables_of_a_game(game: str) -> list[State]:
    table, agent, tables = new_game(game, 0), load_agent("heuristic-v0"), []
    while not table.is_over:
        tables.append(table.clone())
        table.apply(agent.act(table.turn()))
    return tables


def views(tables: list[State]) -> int:
    return len([table.view(0) for table in tables])


def logged(result: Evaluation, table: str, pieces: tuple[str, ...] = ()) -> int:
    """The games have been played, so their own time is left out."""
    getattr(game_log(result, pieces), table)
    return sum(row["steps"] for row in result.rows)


def cost_of_a_move(result: Evaluation) -> tuple[float, float]:
    """The seconds and the peak bytes of all three tables."""
    started = time.process_time()
    moves, *_ = [logged(result, table) for table in ("games", "moves", "events")]
    seconds = time.process_time() - started
    tracemalloc.start()
    log = game_log(result)
    _ = log.games, log.moves, log.events
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds / moves, peak / moves


if __name__ == "__main__":
    for game in GAMES:
        few, many = (evaluate(game, "ppo-v1", games=games) for games in (FEW, MANY))
        workloads = {
            "view()": partial(views, tables_of_a_game(game)),
            "moves": partial(logged, many, "moves"),
            "moves with a piece": partial(logged, many, "moves", ("phase",)),
            "moves, for events": partial(logged, few, "events"),
        }
        for what, rate in median_rates(workloads, rounds=3).items():
            show(f"{game}: {what}", rate)
        seconds, peak = (MANY / FEW * b / a for a, b in zip(*map(cost_of_a_move, (few, many)), strict=True))
        print(
            f"{game}: ten times the moves take {seconds:.1f} times the time and {peak:.1f} times the memory"
        )
