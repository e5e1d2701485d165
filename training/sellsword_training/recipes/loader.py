"""Loading what a recipe names, and noticing if it is not what a stored run had."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sellsword.agents.base import BaseAgent
from sellsword.agents.names import parse
from sellsword.engine.registry import game_digest
from sellsword.support.code_hash import code_hash
from sellsword.support.importing import is_ours
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.user_code import UserCode
from sellsword_training.storage.manifest import Manifest, Source
from sellsword_training.storage.sources import locate, source_of

T = TypeVar("T")


class Loader:
    """It looks for files where the `earlier` manifest of the run in `folder` has them."""

    def __init__(
        self, recipe: Recipe, code: UserCode, folder: Path = Path(), earlier: Manifest | None = None
    ) -> None:
        self.recipe, self._code, self._folder, self._earlier = recipe, code, folder, earlier or Manifest()
        self._found: dict[str, dict[str, str]] = {}  # By name: each of its parts, and where that was found.
        # Not yet called, as that may ask a user's agent for moves.
        self._digests: dict[str, Callable[[], str]] = {}
        if not is_ours(recipe.spec.module):
            self._found[recipe.game] = {recipe.game: self._find(recipe.game)}
            self._digests[recipe.game] = lambda: game_digest(recipe.spec)

    def agent(self, name: str, index: int | None = None) -> BaseAgent:
        spec, code, written = self.recipe.spec, self._code, parse(name, self.recipe.spec)
        if name in code.objects:
            agent = code.agent(name, spec, index)
            self._found[name] = {
                str(part): code.aliases.get(str(part), str(part)) for part in written.parts()
            }
        else:
            self._found[name] = found = {str(part): self._find(str(part)) for part in written.parts()}
            agent = code.agent(
                str(written.with_each_part(lambda part: parse(found[str(part)], spec))), spec, index
            )
        self._digests[name] = lambda: code.digest(agent, spec, spec.parse_options(self.recipe.options))
        return agent

    def subclass(self, name: str, base: type[T], what: str) -> type[T]:
        self._found[name] = {name: (found := self._find(name))}
        kind = self._code.subclass(found, base, what)
        self._digests[name] = lambda: code_hash(kind, with_numbers=True)
        return kind

    def sources(self) -> dict[str, Source]:
        """The files of all that has been loaded. Those of the earlier manifest stay."""
        found = {
            part: source_of(at, self._folder) for parts in self._found.values() for part, at in parts.items()
        }
        return self._earlier.sources | {part: source for part, source in found.items() if source}

    def identities(self) -> dict[str, str]:
        """A hash of each thing that has been loaded, by its name with versions. Those of the earlier manifest stay."""
        return self._earlier.identities | {
            self._key(name): digest() for name, digest in self._digests.items()
        }

    def changes(self, identities: dict[str, str]) -> dict[str, str]:
        """The names that have come to mean something else, each with what it was known by."""
        changed, sources, earlier = dict[str, str](), self.sources(), self._earlier
        for name, parts in self._found.items():
            if then := earlier.identities.get(key := self._key(name)):
                changed |= {key: then} if then != identities[key] else {}
            else:  # Format 2 knew only files.
                known = {part: earlier.sources[part].sha256 for part in parts if part in earlier.sources}
                changed |= {part: then for part, then in known.items() if then != sources[part].sha256}
        return changed

    def _key(self, name: str) -> str:
        return str(parse(name, self.recipe.spec).pinned(self.recipe.spec))

    def _find(self, name: str) -> str:
        if name in self._code.aliases or name in self._code.objects:
            return self._code.locate(self._code.aliases.get(name, name))
        return self._code.locate(locate(name, self._earlier.sources.get(name), self._folder))
