"""From what a user asked for to a job that is ready to run. Whatever can be refused is refused here."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sellsword.agents.checkpoint import RUN_AGENT
from sellsword.agents.names import load_agent
from sellsword.agents.network import Network
from sellsword.agents.protocol import Agent, identity_of
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote
from sellsword.support.files import exists
from sellsword_training import run_folder
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.experiments.sources import locate, source_of
from sellsword_training.experiments.threads import default_threads
from sellsword_training.experiments.warm_start import starting_network
from sellsword_training.recipe import Recipe, parse_recipe, parse_stored
from sellsword_training.run_folder import STATE, Manifest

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
class Job:
    """It holds all that its run needs, so it can be sent to another process or machine."""

    spec: GameSpec  # Unpickling it imports a user's own game.
    recipe: Recipe
    opponents: tuple[Agent, ...]
    baselines: Mapping[str, Agent | None]  # Who else sits at the table in evaluations, by the log's words.
    start: Network | None
    manifest: Manifest
    folder: Path
    resume: bool
    device: str
    threads: int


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
        return self.folder / RUN_AGENT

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
    stored: Recipe, written: Mapping[str, Any] | None, changes: Mapping[str, Any], folder: Path
) -> Recipe:
    """A resumed run keeps its stored recipe, so the settings that it was started with need not be repeated."""
    asked = None if written is None else parse_recipe(written, changes, f"for {folder}", like=stored)
    if asked and asked.spec.id != stored.spec.id:
        raise InputError(f"{folder} is a run of {stored.spec.id}, not of {asked.spec.id}")
    recipe = parse_recipe(stored.plain(), changes, str(folder), like=stored)
    check_same_run(stored, recipe, folder)
    if asked and (kept := [f"{key} = {quote(getattr(recipe, key))}" for key in recipe.differences(asked)]):
        _warn(f"{folder} goes on with its own settings, not the recipe's: {', '.join(kept)}")
    return recipe


def check_same_run(stored: Recipe, asked: Recipe, folder: Path) -> None:
    for key in stored.differences(asked):
        if key not in ADJUSTABLE:
            then, now = quote(getattr(stored, key)), quote(getattr(asked, key))
            raise InputError(
                f"{folder} was started with {key} = {then}, not {now}. "
                f"A resumed run can change only {', '.join(ADJUSTABLE)}"
            )


def new_recipe(
    written: Mapping[str, Any], changes: Mapping[str, Any], name: str, like: Recipe | None = None
) -> Recipe:
    """With a warning for each thing that is asked for and would not happen."""
    recipe = parse_recipe(written, changes, name, like)
    changed = {part for key in changes for part in key.split(".")}
    _warn_of_hidden_options(recipe, changed)
    if not recipe.opponent_share and (
        recipe.named_opponents or ("opponents" in changed and recipe.opponents)
    ):
        _warn("the opponents never play, since opponent_share is 0")
    if "opponent_share" in changed and recipe.opponent_share and not recipe.opponents:
        _warn("opponent_share has no effect, since there are no opponents")
    if "baselines" in changed and recipe.baselines and not (recipe.eval_games or recipe.final_eval_games):
        _warn("the baselines never play, since eval_games and final_eval_games are 0")
    if len(set(recipe.named_baselines)) < len(recipe.named_baselines):
        _warn("a baseline that is listed twice is evaluated once")
    return recipe


def _warn_of_hidden_options(recipe: Recipe, changed: set[str]) -> None:
    """A recipe's own option may give way at some of the tables. One that is set on top of it may not."""
    spec = recipe.spec
    starts = [start for start in (0, *(stage.until for stage in recipe.curriculum)) if start < 1]
    played = [spec.parse_options(one).plain() for start in starts for one in recipe.table_options(start)]
    wanted = spec.parse_options(recipe.options).plain()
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


def make_job(
    recipe: Recipe,
    folder: Path,
    resume: bool,
    earlier: Manifest | None,
    loaded: Loaded | None = None,
    target: Agent | None = None,
) -> Job:
    """Load the agents that the recipe names, from where the `earlier` manifest has them.

    `target` is the recipe's only opponent, already loaded.
    """
    run_folder.check_usable(folder, resume)
    spec, agents = recipe.spec, {} if loaded is None else loaded
    earlier = earlier or Manifest(baselines=recipe.named_baselines)
    sources = {}

    def note_source(name: str, found_as: str) -> None:
        then = earlier.sources.get(name)
        if now := source_of(found_as, folder) or then:
            sources[name] = now
            # Code may have been mended since it stopped the run. An opponent's weights are the state's to check.
            is_code = not now.places or now.places[-1].endswith(".py")
            if then and then.sha256 != now.sha256 and (is_code or name not in recipe.opponents):
                _warn(
                    f"the file of {name} has changed since {folder} last ran, which goes on with the new one"
                )

    def load(name: str, place: int = 0) -> Agent:
        found_as = locate(name, earlier.sources.get(name), folder)
        if (found_as, place) not in agents:
            agents[found_as, place] = load_agent(found_as, spec)
        note_source(name, found_as)
        return agents[found_as, place]

    if ":" in recipe.game:
        note_source(recipe.game, locate(recipe.game, earlier.sources.get(recipe.game), folder))
    if target:
        who, name = identity_of(target), recipe.opponents[0]
        note_source(name, who["name"] if who.get("sha256") else name)
    opponents = [target] if target else [load(name, at) for at, name in enumerate(recipe.named_opponents)]
    named = zip(earlier.baselines, recipe.named_baselines, strict=False)
    baselines: dict[str, Agent | None] = {"as the whole team": None} if spec.cooperative else {}
    baselines |= {f"{'beside' if spec.cooperative else 'against'} {word}": load(name) for word, name in named}
    # A run that has saved has its own weights, so the agent that it began with may be gone.
    start = None
    if recipe.start_from is not None and not exists(folder / STATE):
        start = starting_network(load(recipe.start_from), recipe)

    threads = recipe.threads or earlier.default_threads or default_threads()
    manifest = Manifest(
        sources=sources, baselines=earlier.baselines, default_threads=None if recipe.threads else threads
    )
    return Job(
        spec,
        recipe.pinned(),
        tuple(opponents),
        baselines,
        start,
        manifest,
        folder,
        resume,
        recipe.device,
        threads,
    )


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
