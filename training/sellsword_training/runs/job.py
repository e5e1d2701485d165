"""From what a user asked for to a job that is ready to run. Whatever can be refused is refused here."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback

from sellsword.agents.base import BaseAgent
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote
from sellsword.support.files import exists
from sellsword.support.importing import Reference, is_ours
from sellsword.support.wording import as_utf8, joined
from sellsword_training.distributed.torchrun import torchrun_launch
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.ppo.algorithm import SelfPlayPPO
from sellsword_training.ppo.callbacks import as_callbacks, callback_digests, for_every_worker, unnested
from sellsword_training.ppo.plan import Plan, load_plan
from sellsword_training.ppo.threads import default_threads
from sellsword_training.recipes.loader import Loader
from sellsword_training.recipes.recipe import SCHEDULES, Recipe, parse_stored
from sellsword_training.recipes.user_code import UserCode
from sellsword_training.runs.by_value import ByValue, GameByValue
from sellsword_training.runs.cores import count_workers
from sellsword_training.storage.manifest import Change, Manifest
from sellsword_training.storage.migrations import first_manifest
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.storage.sources import locate
from sellsword_training.storage.state import read_state
from sellsword_training.studies.run import Run

OnEvaluation = Callable[[int, tuple[Evaluation, ...]], object]


@dataclass(frozen=True)
class Job(Plan):
    """It holds all that its run needs, so it can be sent to another process or machine."""

    spec: GameSpec
    algorithm: type[SelfPlayPPO]
    callbacks: tuple[BaseCallback, ...]
    # Who else sits at the table in evaluations, by the log's words.
    baselines: Mapping[str, BaseAgent | None]
    manifest: Manifest
    folder: RunFolder
    resume: bool
    accepts_changes: bool
    num_workers: int
    saved_steps: int
    notice: str  # What the user must know of how it goes on.
    on_evaluation: OnEvaluation | None = None
    deadline: float = math.inf
    home: Path | None = None  # The user's folder, if `folder` is only a node's copy of it.
    after_save: Callable[[], None] | None = None  # Sends the save there.

    def steered(self, on_evaluation: OnEvaluation | None, deadline: float) -> "Job":
        if on_evaluation is not None and not callable(on_evaluation):
            raise InputError(
                f"on_evaluation must be a function of steps and results, not {quote(on_evaluation)}"
            )
        if on_evaluation:
            _check_evaluations("on_evaluation", self.recipe)
        return replace(self, on_evaluation=on_evaluation, deadline=deadline)

    def give_notice(self, quiet: bool) -> None:
        if self.notice and not quiet:
            print(self.notice, file=sys.stderr, flush=True)

    def for_other_workers(self) -> "Job":
        return replace(
            self, callbacks=tuple(for_every_worker(self.callbacks)), on_evaluation=None, after_save=None
        )

    def as_it_stands(self) -> Run:
        """The run, if there is no time to go on with it."""
        return Run(self.folder.path, self.recipe, self.saved_steps, 0.0, ())

    def __getstate__(self) -> list[Any]:
        own = dict(vars(self))
        # The game comes first, since the recipe and the agents look it up by name.
        game = {"spec": GameByValue(own.pop("spec"))}
        code = {name: ByValue(own.pop(name)) for name in ("network", "algorithm", "on_evaluation")}
        # These go in one piece, so that an agent that a callback holds is still the one that plays.
        objects = {name: own.pop(name) for name in ("callbacks", "opponents", "teacher", "baselines")}
        return [game, own, code, ByValue(objects, unnested(self.callbacks))]

    def __setstate__(self, parts: list[dict[str, Any]]) -> None:
        for part in parts:
            vars(self).update(part)


class Stored(NamedTuple):
    """A run as its folder or its sweep remembers it."""

    recipe: Recipe
    manifest: Manifest


def read_stored(folder: RunFolder) -> Stored | None:
    settings = folder.settings()
    return None if settings is None else as_stored_run(settings, folder.manifest(), folder.path)


def as_stored_run(settings: Mapping[str, Any], manifest: Manifest | None, folder: Path) -> Stored:
    if Reference.parse(game := str(settings.get("game"))).source:
        find_game(locate(game, manifest.sources.get(game) if manifest else None, folder))
    return Stored(parse_stored(settings, f"recipe of {folder}"), manifest or first_manifest(settings))


def make_job(
    recipe: Recipe,
    folder: RunFolder,
    resume: bool,
    earlier: Manifest | None,
    code: UserCode,
    callback: MaybeCallback = None,
    accept_changes: bool = False,
) -> Job:
    """Load what the recipe names, from where the `earlier` manifest has it, and see that it is still the same."""
    folder.check_usable(resume)
    names = [str(folder), recipe.teacher, recipe.start_from, *recipe.opponents, *recipe.named_baselines]
    for name in filter(None, [*names, recipe.game, recipe.network, recipe.algorithm]):
        if as_utf8(name) != name:  # Neither TOML nor TensorBoard can hold it.
            raise InputError(f"a run needs names that are UTF-8 text: rename {as_utf8(name)}")
    if accept_changes and earlier is None:
        raise InputError("accept_changes is for a run that goes on: give resume as well")
    spec, callbacks = recipe.spec, as_callbacks(callback)
    if recipe.keep_best:
        _check_evaluations("keep_best", recipe)
    stored_workers = earlier.default_workers if earlier else 0
    earlier = earlier or Manifest(baselines=recipe.named_baselines)
    loader = Loader(recipe, code, folder.path, earlier)
    # A run that has saved has its own weights, so the agent that it began with may be gone.
    plan = load_plan(loader, needs_start=not exists(folder.state))
    baselines: dict[str, BaseAgent | None] = {"as the whole team": None} if spec.cooperative else {}
    for word, name in zip(earlier.baselines, recipe.named_baselines, strict=False):
        baselines[f"{'beside' if spec.cooperative else 'against'} {word}"] = loader.agent(name)
    algorithm = (
        loader.subclass(recipe.algorithm, SelfPlayPPO, "algorithm") if recipe.algorithm else SelfPlayPPO
    )
    try:
        inspect.signature(algorithm).bind(recipe)
    except TypeError as error:
        raise InputError(
            f"algorithm {recipe.algorithm} must need only a config, and hand that on to SelfPlayPPO: {error}"
        ) from None

    identities = loader.identities()
    if (changed := loader.changes(identities)) and not accept_changes:
        raise changed_since(folder, [f"the {_role_of(name, recipe)} {name}" for name in changed])
    agents = filter(None, [*plan.opponents, plan.teacher, *baselines.values()])
    has_user_code = bool(callbacks or recipe.network or recipe.algorithm) or not (
        is_ours(spec.module) and all(agent.built_in for agent in agents)
    )
    workers = count_workers(recipe, stored_workers, has_user_code)
    threads = recipe.threads or (1 if workers > 1 else earlier.default_threads or default_threads())
    try:
        saved = read_state(folder)
    except InputError:  # The run says so itself, before it writes anything, and a sweep's other runs go on.
        saved = None
    steps = saved[1]["steps"] if saved else 0
    length = (folder.settings() or {}).get("total_steps") if saved else None
    length = None if length == recipe.total_steps else length
    changes = [Change(steps=steps, before=changed, total_steps=length)] if changed or length else []
    manifest = Manifest(
        sources=loader.sources(),
        identities=identities,
        callbacks=tuple(callback_digests(callbacks)) if steps < recipe.total_steps else earlier.callbacks,
        changes=(*earlier.changes, *changes),
        baselines=earlier.baselines,
        default_threads=None if recipe.threads or workers > 1 else threads,
        default_workers=stored_workers or (1 if recipe.workers or torchrun_launch() else workers),
    )
    return Job(
        **vars(replace(plan, threads=threads)),
        spec=spec,
        algorithm=algorithm,
        callbacks=tuple(callbacks),
        baselines=baselines,
        manifest=manifest,
        folder=folder,
        resume=resume,
        accepts_changes=accept_changes,
        num_workers=workers,
        saved_steps=steps,
        notice=_how_it_goes_on(folder, recipe, saved[1], length, workers) if saved and steps else "",
    )


def _check_evaluations(what: str, recipe: Recipe) -> None:
    if not (recipe.eval_games and (recipe.spec.cooperative or recipe.named_baselines)):
        raise InputError(f"{what} needs evaluations, and the recipe has none: see eval_games and baselines")


def _how_it_goes_on(
    folder: RunFolder, recipe: Recipe, saved: Mapping[str, Any], length: int | None, workers: int
) -> str:
    """`length` is the `total_steps` that it had, if that has changed."""
    steps, before = saved["steps"], 1 + len(saved.get("other_workers", ()))
    if steps >= recipe.total_steps:
        return f"{folder} has finished its training."
    said = [f"Resuming {folder} at {steps:,} of {recipe.total_steps:,} steps."]
    if length:
        done = min(steps / length, 1), steps / recipe.total_steps
        then, now = (recipe.learning_rate * SCHEDULES[recipe.schedule](1 - share) for share in done)
        said.append(
            f"Its schedules stretch to that length, so it goes on at a learning rate of {now:.2g}, "
            f"where it had {then:.2g}."
        )
        if recipe.table_options(done[0]) != recipe.table_options(done[1]):
            said.append("That is in another stage of its curriculum.")
    if workers != before:
        said.append(f"Its workers go from {before} to {workers}, so the games that were in play are dropped.")
    return " ".join(said)


def changed_since(folder: RunFolder, things: Sequence[str]) -> InputError:
    return InputError(
        f"{folder} can't go on, as {joined(things)} {'has' if len(things) == 1 else 'have'} changed, in weights, "
        "code or play. Put back what it had, or if the change is meant, add --accept-changes"
    )


def _role_of(name: str, recipe: Recipe) -> str:
    roles = {
        role: [getattr(recipe, role)] for role in ("game", "network", "algorithm", "teacher", "start_from")
    }
    roles = {"opponent": [*recipe.opponents], **roles, "baseline": [*recipe.named_baselines]}
    return next((role for role, names in roles.items() if name in names), "agent")
