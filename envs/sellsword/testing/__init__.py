"""The contract test that every game must pass, a user's own included."""

from typing import Any

import numpy as np

from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import integer
from sellsword.testing import interfaces, rules, states
from sellsword.testing.blame import explain
from sellsword.testing.trial import ContractError, Trial

__all__ = ["CHECKS", "ContractError", "check_game"]

CHECKS = (
    rules.check_declarations,
    rules.check_rules_in_plain_python,
    states.check_masks_and_observations,
    states.check_nothing_hidden_leaks,
    states.check_resampling_forgets_the_truth,
    states.check_illegal_actions_change_nothing,
    states.check_copies_play_on_alike,
    states.check_positions_and_records,
    states.check_truncation_pays_nothing,
    interfaces.check_batch,
    interfaces.check_aec,
    interfaces.check_gymnasium,
    interfaces.check_forfeits,
    interfaces.check_vector,
    interfaces.check_with_the_frameworks_own_tests,
    rules.check_every_seat_can_win,
)
"""The checks that `check_game` makes, in their order."""


def check_game(game: str | GameSpec, games: int = 3, seed: int = 0, **options: Any) -> None:
    """Play `games` through every interface, and raise `ContractError` at the first fault.

    Without `num_players`, this is done at every seat count.
    """
    spec = find_game(game)
    games, seed = integer(games, "games", 1, 10**6), integer(seed, "seed", 0, 2**32)
    given = spec.parse_options(options)
    fixed = "num_players" in given.model_fields_set
    for seats in [given.num_players] if fixed else spec.options.seats:
        trial = Trial(
            spec, {**options, "num_players": seats}, range(seed, seed + games), np.random.default_rng(seed)
        )
        for check in CHECKS:
            try:
                check(trial)
            except Exception as error:
                if not (fault := explain(error, spec)) and not isinstance(error, ContractError):
                    raise
                where = f"{spec.name} with {trial.options} fails {check.__name__}"
                raise ContractError(f"{where}: {fault or error}") from None
