"""Which experiment a stored run is a seed of. Nothing that the run names is imported or loaded."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from sellsword.agents.names import parse
from sellsword.engine.registry import registered_game
from sellsword.support.checks import InputError
from sellsword.support.hashing import digest_of
from sellsword.support.importing import Reference, is_ours
from sellsword_training.recipes.opponents import SNAPSHOTS
from sellsword_training.recipes.recipe import BUILT_IN_NETWORK, Recipe, parse_stored
from sellsword_training.storage.log import read_log
from sellsword_training.storage.manifest import SET_OPPONENTS, Manifest
from sellsword_training.storage.migrations import first_manifest, upgraded_recipe
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.storage.sweep_folder import SweepFolder

_NOT_LEARNT_FROM = ("format", "seed", "device", "workers", "threads", "worker_timeout", "save_seconds")
_OF_EVALUATIONS = ("baselines", "eval_every", "eval_games", "final_eval_games", "keep_best")
_NAMES = ("network", "algorithm", "teacher", "start_from")


class RunIdentity:
    """The runs with one `experiment` differ only in their `seed`."""

    def __init__(self, folder: RunFolder) -> None:
        settings, manifest = folder.settings() or {}, folder.manifest()
        with suppress(InputError):  # Format 1 needs the game for this, and a user's may not be imported.
            manifest = manifest or first_manifest(settings)
            settings = upgraded_recipe(settings)
        self.folder, self._manifest = folder, manifest or Manifest()
        self._recipe = recipe = Recipe.model_construct(**{"game": "", **settings})
        self.seed, self.total_steps = recipe.seed, recipe.total_steps
        self.log = read_log(folder.log) if folder.log.is_file() else []
        self.steps = int(self.log[-1].get("steps", 0)) if self.log else 0
        self.is_finished = self.steps >= self.total_steps
        # The recipe's name for each baseline, by the log's.
        self.baselines = dict(zip(self._manifest.baselines, recipe.baselines or (), strict=False))

        name, suffix = Reference.parse(recipe.game).name, f"-v{recipe.version or 0}"
        self.game_id, self.options, self._has_our_game = (
            name.removesuffix(suffix) + suffix,
            recipe.options,
            False,
        )
        with suppress(InputError):
            if is_ours((spec := registered_game(name, recipe.version)).module):
                self.options = spec.parse_options(recipe.options).plain()
                self.game_id, self._has_our_game = spec.id, True

    def __str__(self) -> str:
        return str(self.folder) + f" (at {self.steps:,} of {self.total_steps:,} steps)" * (
            not self.is_finished
        )

    def recipe(self) -> Recipe:
        """It can be checked only if its game is known, and a user's may not have been imported."""
        with suppress(InputError):
            return parse_stored(self.folder.settings() or {}, "recipe")
        return self._recipe

    @cached_property
    def experiment(self) -> str:
        """A hash of the settings that it learns by, the code and agents they name, callbacks and changes."""
        recipe, ignored = self._recipe, self._ignored()
        settings: dict[str, Any] = {key: value for key, value in recipe if key not in ignored}
        settings |= {"game": self.game, "version": self.game_id, "options": self.options}
        settings |= {key: self.mark_of(name) for key in _NAMES if (name := settings[key])}
        settings["opponents"] = [
            name if name == SNAPSHOTS else self.mark_of(name) for name in recipe.opponents
        ]

        used = {recipe.game, *recipe.named_opponents, *filter(None, (getattr(recipe, key) for key in _NAMES))}
        used.add(SET_OPPONENTS)
        changes = [
            (change.steps, change.total_steps, hashes)
            for change in self._manifest.changes
            if (hashes := sorted(filter(None, map(change.hash_before, used)))) or change.total_steps
        ]
        return digest_of([settings, changes, self._manifest.callbacks])

    @property
    def game(self) -> str:
        """The mark of its rules."""
        return self.game_id if self._has_our_game else self.mark_of(self._recipe.game)

    @property
    def table(self) -> tuple[str, str]:
        """Where it is evaluated."""
        return self.game, digest_of(self.options)

    @property
    def rules_hash(self) -> str | None:
        """That of a user's own game, if the run stored one."""
        return None if self._has_our_game else self.hash_of(self._recipe.game)

    def mark_of(self, name: str, steps: float | None = None) -> str:
        """What `name` meant after `steps`, or by default in the end. It is equal in two runs only if that is known.

        Without a hash, it is known only within one sweep, whose runs were all given the same.
        """
        for change in self._manifest.changes:
            if steps is not None and steps <= change.steps and (before := change.hash_before(name)):
                return before
        folder = self.folder.path.resolve()
        return (
            self.hash_of(name) or f"{name} in {folder.parent if folder.name in self._older_runs else folder}"
        )

    def hash_of(self, name: str) -> str | None:
        """None if the run stored nothing of it. A built-in agent's name has its version, and is enough."""
        written, sources = parse(name), self._manifest.sources
        if all(part.is_built_in for part in written.parts()):
            return name
        own = [part for part in written.parts() if not part.is_built_in]
        files = [sources[str(part)].sha256 for part in own if str(part) in sources]
        by_files = digest_of([written.without_paths(), files]) if len(files) == len(own) else None
        # Resuming gives a run identities, which must not part it from the other seeds of its sweep.
        if self._older_runs and (by_files or self.folder.path.resolve().name in self._older_runs):
            return by_files
        return self._manifest.identities.get(name, by_files)

    @cached_property
    def _older_runs(self) -> set[str]:
        """The runs of its sweep that were planned before runs had identities."""
        if not (sweep := SweepFolder(self.folder.path.resolve().parent)).holds_a_sweep():
            return set()
        listed = sweep.listed()
        return listed.runs.keys() - listed.manifests.keys()

    def _ignored(self) -> tuple[str, ...]:
        recipe = self._recipe
        may_set_opponents = recipe.algorithm or self._manifest.callbacks
        has_snapshots = may_set_opponents or any(SNAPSHOTS in name for name in recipe.opponents)
        return (
            *_NOT_LEARNT_FROM,
            *_OF_EVALUATIONS,
            *(BUILT_IN_NETWORK if recipe.network else ()),
            *(() if recipe.teacher else ("teacher_weight", "teacher_until")),
            *(() if has_snapshots else ("snapshot_every", "pool_snapshots")),
        )
