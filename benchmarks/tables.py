"""The speed of `view()` and of `game_log`, and how the log grows with the games: python -m benchmarks.tables"""

import tracemalloc
from functools import partial

from benchmarks.timing import median_rates, show
from sellsword import State, load_agent, new_game
from sellsword_training import Evaluation, evaluate, game_log

GAMES = ("condottiere", "samurai_spirit")
FEW, MANY = 20, 200


def tables_of_a_game(game: str) -> list[State]:
    table, agent, tables = new_game(game, 0), load_agent("heuristic-v0"), []
    while not table.is_over:
        tables.append(table.clone())
        table.apply(agent.act(table.turn()))
    return tables


def views(tables: list[State]) -> int:
    for table in tables:
        table.view(0)
    return len(tables)


def logged(result: Evaluation, table: str, pieces: tuple[str, ...] = ()) -> int:
    """The games have been played, so their own time is left out."""
    getattr(game_log(result, pieces), table)
    return sum(row["steps"] for row in result.rows)


def all_tables(result: Evaluation) -> int:
    log = game_log(result)
    _ = log.games, log.events
    return len(log.moves)


def bytes_a_move(result: Evaluation) -> float:
    tracemalloc.start()
    moves = all_tables(result)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / moves


if __name__ == "__main__":
    for game in GAMES:
        few, many = (evaluate(game, "ppo-v1", games=games) for games in (FEW, MANY))
        workloads = {
            "view()": partial(views, tables_of_a_game(game)),
            "moves": partial(logged, many, "moves"),
            "moves with a piece": partial(logged, many, "moves", ("phase",)),
            "moves, for events": partial(logged, many, "events"),
        }
        for what, rate in median_rates(workloads, rounds=3).items():
            show(f"{game}: {what}", rate)
        rates = median_rates({"few": partial(all_tables, few), "many": partial(all_tables, many)}, rounds=3)
        seconds, peak = 10 * rates["few"] / rates["many"], 10 * bytes_a_move(many) / bytes_a_move(few)
        print(
            f"{game}: ten times the moves take {seconds:.1f} times the time and {peak:.1f} times the memory"
        )
