"""How often the 95% interval of an agent against itself holds par: python -m benchmarks.coverage"""

from sellsword_training import evaluate

REPEATS = 500
GAMES = 200

if __name__ == "__main__":
    for seats in (2, 4):
        results = (
            evaluate("condottiere", "random", "random", games=GAMES, seed=seed, threads=1, num_players=seats)
            for seed in range(REPEATS)
        )
        covered = sum(result.win_rate_ci[0] <= 1 / seats <= result.win_rate_ci[1] for result in results)
        print(
            f"{seats} seats: {covered} of {REPEATS} intervals hold par ({covered / REPEATS:.1%})", flush=True
        )
