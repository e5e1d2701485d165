"""A search over two settings, in which Optuna ends the weak trials early: python examples/prune_with_optuna.py"""

import argparse
from pathlib import Path

import optuna

from sellsword_training import evaluate, train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=12)
parser.add_argument("--steps", type=int, default=4_000_000, help="in a trial that is not pruned")
parser.add_argument("--games", type=int, default=1000, help="in each evaluation")
parser.add_argument("--out", type=Path, default=Path("runs/optuna"))
args = parser.parse_args()


def objective(trial):
    def report(steps, results):
        trial.report(results[0].win_rate, steps)
        if steps and trial.should_prune():
            raise optuna.TrialPruned  # The run is saved first, so it can still be resumed.

    run = train(
        "condottiere-quick",
        args.out / f"trial-{trial.number}",
        quiet=True,
        on_evaluation=report,
        learning_rate=trial.suggest_float("learning_rate", 1e-4, 2e-2, log=True),
        entropy=trial.suggest_float("entropy", 1e-3, 0.2, log=True),
        baselines=["heuristic"],
        total_steps=args.steps,
        eval_every=args.steps // 4,
        eval_games=args.games,
        final_eval_games=args.games,
    )
    return run.evaluations[0].win_rate


study = optuna.create_study(
    direction="maximize",
    sampler=optuna.samplers.TPESampler(seed=0),
    pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
)
study.optimize(objective, n_trials=args.trials)
pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
print(f"{len(pruned)} of {args.trials} trials were pruned. The best has {study.best_params}.")

# The best of several scores is partly luck, so the winner plays other deals.
winner = args.out / f"trial-{study.best_trial.number}"
print(evaluate("condottiere", winner, games=args.games, seed=2, num_players=2))
