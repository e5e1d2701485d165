"""Warnings of settings that were asked for, and that another setting hides."""

import warnings
from collections.abc import Collection

from sellsword.support.checks import quote
from sellsword_training.recipes.recipe import BUILT_IN_NETWORK, Recipe

_OF_THE_LEAGUE = {
    key: Recipe.model_fields[key].default for key in ("opponent_sampling", "opponents_until", "learner_seats")
}


def warn_of_idle_settings(recipe: Recipe, given: Collection[str], changes: Collection[str]) -> None:
    """The user has `given` some settings, and has set the `changes` among them on top of a recipe."""
    if recipe.network and (unused := [key for key in BUILT_IN_NETWORK if key in given]):
        _warn(f"{', '.join(unused)} can't shape a network of your own: use network_options")
    changed = {part for key in changes for part in key.split(".")}
    _warn_of_hidden_options(recipe, changed)
    if not recipe.opponent_share and (
        recipe.named_opponents or ("opponents" in changed and recipe.opponents)
    ):
        _warn("the opponents never play, since opponent_share is 0")
    if "opponent_share" in changed and recipe.opponent_share and not recipe.opponents:
        _warn("opponent_share has no effect, since there are no opponents")
    if not (recipe.opponents and recipe.opponent_share) and (
        unused := [
            key for key in _OF_THE_LEAGUE if key in given and getattr(recipe, key) != _OF_THE_LEAGUE[key]
        ]
    ):
        _warn(
            f"{' and '.join(unused)} can have no effect until frozen agents play: see opponents and opponent_share"
        )
    if "learn_from" in changed and recipe.learn_share == 1:
        _warn("learn_from has no effect, since learn_share is 1")
    if not recipe.teacher and (unused := sorted(changed & {"teacher_weight", "teacher_until"})):
        _warn(f"{' and '.join(unused)} can have no effect, since there is no teacher")
    if recipe.teacher and not recipe.teacher_weight and "teacher" in changed:
        _warn("the teacher is never asked, since teacher_weight is 0")
    if "baselines" in changed and recipe.baselines and not (recipe.eval_games or recipe.final_eval_games):
        _warn("the baselines never play, since eval_games and final_eval_games are 0")
    if len(set(recipe.named_baselines)) < len(recipe.named_baselines):
        _warn("a baseline that is listed twice is evaluated once")


def _warn_of_hidden_options(recipe: Recipe, changed: set[str]) -> None:
    """A recipe's own option may give way at some of the tables. One that is set on top of it may not."""
    spec = recipe.spec
    starts = [start for start in (0, *(stage.until for stage in recipe.curriculum)) if start < 1]
    played = [spec.parse_options(one).complete() for start in starts for one in recipe.table_options(start)]
    wanted = spec.parse_options(recipe.options).complete()
    for option in recipe.options:
        kept = [table[option] == wanted[option] for table in played]
        if not (all(kept) if option in changed and "mix" not in changed else any(kept)):
            said = f"{option} = {quote(wanted[option])} holds for the evaluations, but in training"
            if option in recipe.mix:
                _warn(f"{said} the recipe's mix decides. For training too, set mix.{option} as well")
            else:
                _warn(f"{said} the curriculum replaces it during its stages")
    for option in recipe.mix:
        staged = [stage.until for stage in recipe.curriculum if option in stage.options]
        if staged and (option in changed or (len(staged) == len(recipe.curriculum) and staged[-1] == 1)):
            _warn(f"the curriculum replaces mix.{option} during its stages")


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
