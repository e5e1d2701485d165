"""From what a user asked for to a job that is ready to run. Whatever can be refused is refused here."""

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from torch import nn

from sellsword.agents.base import Agent, identity_of
from sellsword.agents.names import with_each_part
from sellsword.agents.networks.checkpoint import agent_file
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote
from sellsword.support.files import exists
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.ppo.algorithm import SelfPlayPPO
from sellsword_training.ppo.callbacks import as_callbacks
from sellsword_training.ppo.plan import Plan
from sellsword_training.ppo.threads import default_threads
from sellsword_training.recipes.recipe import (
    BUILT_IN_NETWORK,
    OWN_NETWORK,
    Recipe,
    parse_recipe,
    parse_stored,
)
from sellsword_training.recipes.user_code import ByValue, OwnCode, class_name, is_nameless
from sellsword_training.recipes.warm_start import check_start
from sellsword_training.storage import run_folder
from sellsword_training.storage.run_folder import STATE, Manifest, Source
from sellsword_training.storage.sources import leads_to, locate, source_of

T = TypeVar("T")

# The settings that a resumed run may change. The others define what it learns.
ADJUSTABLE = (
    "total_steps",
    "device",
    "threads",
    "eval_every",
    "eval_games",
    "final_eval_games",
    "save_seconds",
)

# The agents that have been loaded, by name and place in the recipe. The runs of a sweep share them.
Loaded = dict[tuple[str, int], Agent]


@dataclass(frozen=True)
class Job(Plan):
    """It holds all that its run needs, so it can be sent to another process or machine."""

    spec: GameSpec  # Unpickling it imports a user's own game.
    algorithm: type[SelfPlayPPO]
    callbacks: tuple[BaseCallback, ...]
    baselines: Mapping[str, Agent | None]  # Who else sits at the table in evaluations, by the log's words.
    manifest: Manifest
    folder: Path
    resume: bool

    def __getstate__(self) -> dict[str, Any]:
        own_code = {"network": ByValue(self.network), "algorithm": ByValue(self.algorithm)}
        return (
            {"spec": self.spec} | vars(self) | own_code | {"callbacks": tuple(map(ByValue, self.callbacks))}
        )


@dataclass(frozen=True)
class Run:
    """A finished job."""

    folder: Path
    recipe: Recipe
    steps: int
    seconds: float
    evaluations: tuple[Evaluation, ...]

    @property
    def checkpoint(self) -> Path:
        return agent_file(self.folder)

    def __fspath__(self) -> str:
        """A run names its agent wherever a path does."""
        return str(self.folder)


class Stored(NamedTuple):
    """A run as its folder or its sweep remembers it."""

    recipe: Recipe
    manifest: Manifest


def read_stored(folder: Path) -> Stored | None:
    settings = run_folder.read_config(folder)
    return None if settings is None else as_stored_run(settings, run_folder.read_manifest(folder), folder)


def as_stored_run(settings: Mapping[str, Any], manifest: Manifest | None, folder: Path) -> Stored:
    what, game = f"recipe of {folder}", str(settings.get("game"))
    if ":" in game:
        find_game(locate(game, manifest.sources.get(game) if manifest else None, folder))
    recipe = parse_stored(settings, what)
    as_named = Recipe.parse({**settings, "version": recipe.version}, what).named_baselines
    return Stored(recipe, manifest or Manifest(baselines=as_named))


def resumed_recipe(
    run: Stored, written: Mapping[str, Any] | None, changes: Mapping[str, Any], folder: Path, code: OwnCode
) -> Recipe:
    """A resumed run keeps its stored recipe, so the settings that it was started with need not be repeated."""
    stored, changes = run.recipe, _with_stored_names(changes, run, code)
    written = written and _with_stored_names(written, run, code)
    if written is not None and stored.start_from:  # That brought what the recipe left out.
        brought = {
            key: value for key, value in stored.plain().items() if key in (*BUILT_IN_NETWORK, *OWN_NETWORK)
        }
        written = {**brought, **written}
    asked = None if written is None else parse_recipe(written, changes, f"for {folder}", like=stored)
    if asked and asked.spec.id != stored.spec.id:
        raise InputError(f"{folder} is a run of {stored.spec.id}, not of {asked.spec.id}")
    recipe = parse_recipe(stored.plain(), changes, str(folder), like=stored)
    check_same_run(stored, recipe, folder)
    if asked and (kept := [f"{key} = {quote(getattr(recipe, key))}" for key in recipe.differences(asked)]):
        _warn(f"{folder} goes on with its own settings, not the recipe's: {', '.join(kept)}")
    return recipe


def _with_stored_names(settings: Mapping[str, Any], run: Stored, code: OwnCode) -> Mapping[str, Any]:
    """The same class has other names on the command line, in a module, in a script and in a notebook."""
    renamed = {}
    for key in ("network", "algorithm"):
        given, stored = settings.get(key), getattr(run.recipe, key)
        if not (isinstance(given, str) and stored and class_name(given) == class_name(stored)):
            continue
        if is_nameless(stored) and given in code.objects:
            renamed[key], code.objects[stored] = stored, code.objects[given]
        elif leads_to(code.locate(given), run.manifest.sources.get(stored)):
            renamed[key] = stored
    return {**settings, **renamed}


def check_same_run(stored: Recipe, asked: Recipe, folder: Path) -> None:
    for key in stored.differences(asked):
        if key not in ADJUSTABLE:
            then, now = quote(getattr(stored, key)), quote(getattr(asked, key))
            raise InputError(
                f"{folder} was started with {key} = {then}, not {now}. "
                f"A resumed run can change only {', '.join(ADJUSTABLE)}"
            )


def make_job(
    recipe: Recipe,
    folder: Path,
    resume: bool,
    earlier: Manifest | None,
    code: OwnCode,
    callback: MaybeCallback = None,
    loaded: Loaded | None = None,
    target: Agent | None = None,
) -> Job:
    """Load the agents that the recipe names, from where the `earlier` manifest has them.

    `target` is the recipe's only opponent, already loaded.
    """
    run_folder.check_usable(folder, resume)
    spec, callbacks = recipe.spec, as_callbacks(callback)
    earlier = earlier or Manifest(baselines=recipe.named_baselines)
    loader = _Loader(recipe, folder, earlier, code, {} if loaded is None else loaded)
    if ":" in recipe.game:
        loader.note_source(recipe.game, loader.find(recipe.game))
    if target:
        who, name = identity_of(target), recipe.opponents[0]
        loader.note_source(name, who["name"] if who.get("sha256") else name)
    opponents = (
        [target] if target else [loader.agent(name, at) for at, name in enumerate(recipe.named_opponents)]
    )
    baselines: dict[str, Agent | None] = {"as the whole team": None} if spec.cooperative else {}
    for word, name in zip(earlier.baselines, recipe.named_baselines, strict=False):
        baselines[f"{'beside' if spec.cooperative else 'against'} {word}"] = loader.agent(name)
    # A run that has saved has its own weights, so the agent that it began with may be gone.
    start = None
    if recipe.start_from is not None and not exists(folder / STATE):
        start = check_start(loader.agent(recipe.start_from), recipe)
    teacher = loader.agent(recipe.teacher) if recipe.teacher else None
    network = loader.subclass(recipe.network, nn.Module, "network") if recipe.network else None
    algorithm = (
        loader.subclass(recipe.algorithm, SelfPlayPPO, "algorithm") if recipe.algorithm else SelfPlayPPO
    )
    try:
        inspect.signature(algorithm).bind(recipe)
    except TypeError as error:
        raise InputError(
            f"algorithm {recipe.algorithm} must need only a config, and hand that on to SelfPlayPPO: {error}"
        ) from None

    threads = recipe.threads or earlier.default_threads or default_threads()
    manifest = Manifest(
        sources=loader.sources,
        baselines=earlier.baselines,
        default_threads=None if recipe.threads else threads,
    )
    return Job(
        recipe=recipe.pinned(),
        opponents=tuple(opponents),
        teacher=teacher,
        network=network,
        start=start,
        device=recipe.device,
        threads=threads,
        spec=spec,
        algorithm=algorithm,
        callbacks=tuple(callbacks),
        baselines=baselines,
        manifest=manifest,
        folder=folder,
        resume=resume,
    )


class _Loader:
    """Loads what a recipe names, and notes the `sources` that it came from."""

    def __init__(
        self, recipe: Recipe, folder: Path, earlier: Manifest, code: OwnCode, loaded: Loaded
    ) -> None:
        self.sources: dict[str, Source] = {}
        self._recipe, self._folder, self._earlier = recipe, folder, earlier.sources
        self._code, self._loaded = code, loaded

    def find(self, name: str) -> str:
        if name in self._code.objects:
            return name
        return self._code.locate(locate(name, self._earlier.get(name), self._folder))

    def agent(self, name: str, place: int = 0) -> Agent:
        parts: dict[str, str] = {}
        found_as = with_each_part(name, lambda part: parts.setdefault(part, self.find(part)))
        key = name if name in self._code.objects else found_as, place
        if key not in self._loaded:
            self._loaded[key] = self._code.agent(key[0], self._recipe.spec)
        for part in parts.items():
            self.note_source(*part)
        return self._loaded[key]

    def subclass(self, name: str, base: type[T], what: str) -> type[T]:
        found = self._code.subclass(found_as := self.find(name), base, what)
        self.note_source(name, found_as)
        return found

    def note_source(self, name: str, found_as: str) -> None:
        then = self._earlier.get(name)
        if now := source_of(found_as, self._folder) or then:
            self.sources[name] = now
            # Code may have been mended since it stopped the run. An opponent's weights are the state's to check.
            is_code = not now.places or now.places[-1].endswith(".py")
            if then and then.sha256 != now.sha256 and (is_code or name not in self._recipe.opponents):
                _warn(
                    f"the file of {name} has changed since {self._folder} last ran, which goes on with the new one"
                )


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
