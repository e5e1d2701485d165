"""`train`: a run, here or on a cluster."""

from collections.abc import Mapping
from typing import Any

from sellsword.support.files import PathLike
from sellsword_training.experiments.planning import plan
from sellsword_training.experiments.remote import run_one_on_cluster
from sellsword_training.experiments.running import Run, run
from sellsword_training.recipe_files import RecipeLike


def train(
    config: RecipeLike,
    out: PathLike | None = None,
    resume: bool = False,
    quiet: bool = False,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    **settings: Any,
) -> Run:
    """Train an agent. `config` is a recipe's name, file or settings, or with `resume` a run folder.

    `settings`, such as `seed=1`, replace the recipe's. `overrides` does the same for keys with dots in them.
    `ray` is the address of a cluster to train on.
    """
    recipe, folder = plan(config, out, resume, {**(overrides or {}), **settings})
    if ray is not None:
        return run_one_on_cluster(ray, recipe, folder, resume)
    return run(recipe, recipe.named_opponents, folder, resume, quiet)
