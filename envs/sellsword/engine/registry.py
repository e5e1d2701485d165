"""The games that are known by name. Versions live side by side, and a bare name means the newest."""

import copyreg
import dataclasses
import re
import sys
from functools import partial
from typing import Any

from sellsword.display.prompts import rules_in_words
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote, unknown
from sellsword.support.code_hash import code_hash
from sellsword.support.importing import Reference, import_source

GAMES: dict[str, GameSpec] = {}  # By id, such as `my_game-v0`.


def register(spec: GameSpec, module: str) -> None:
    """`module` is the one that registers the game. Only its own file may do so again, as a notebook does."""
    if not isinstance(spec, GameSpec):
        raise InputError(f"register_game takes a GameSpec, not {quote(spec)}")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", spec.name):
        raise InputError(f"a game's name is lower-case letters, digits and _, not {quote(spec.name)}")
    known = GAMES.get(spec.id)
    if known is spec:
        return
    if known and _file_of(known.module) != _file_of(module):
        raise InputError(f"{known.module} has already registered {spec.id}: choose another name or version")
    object.__setattr__(spec, "module", module)
    GAMES[spec.id] = spec


def newest_games() -> dict[str, GameSpec]:
    """The newest version of each game, by bare name."""
    return {spec.name: spec for spec in sorted(GAMES.values(), key=lambda spec: spec.version)}


def find_game(game: str | GameSpec) -> GameSpec:
    """A game by name or id. `module:name` and `file.py:name` first import the code that registers it."""
    if isinstance(game, GameSpec):
        return game
    if not isinstance(game, str):
        raise unknown("game", game, newest_games())
    source, name = reference = Reference.parse(game)
    if source.startswith("sellsword.games.") and f"{name}-v0" in GAMES:
        return GAMES[f"{name}-v0"]  # The first release stored environment specs without the version.
    if reference.is_in_a_file or (source and name not in GAMES):
        import_source(source)
    return registered_game(name)


def registered_game(name: object, version: object = None, what: str = "the name") -> GameSpec:
    """A game by name or id. Stored files are read with this, as a file must never cause an import."""
    newest = newest_games()
    word = name.strip().lower() if isinstance(name, str) else ""
    spec = newest.get(re.sub(r"-v\d+$", "", word))
    if spec is None:
        raise unknown("game", name, newest)
    if word == spec.name:
        word = spec.id if version is None else f"{word}-v{version}"
    if word not in GAMES:
        known = ", ".join(other.id for other in GAMES.values() if other.name == spec.name)
        raise InputError(f"{what} is for {quote(word)}, and this Sellsword has {known}")
    if version not in (None, GAMES[word].version):
        raise InputError(f"{what} names {word}, and has version {version}")
    return GAMES[word]


def game_digest(spec: GameSpec) -> str:
    """A hash of the code that decides a user's game. Its words and pictures are no part of it."""
    rules = spec.set_up, spec.offer_actions, spec.apply, spec.observe, spec.resample, spec.heuristic
    return code_hash(
        (*rules, spec.progress, spec.stage, spec.actions, spec.options.configure), with_numbers=True
    )


def rules_text(game: str | GameSpec, **options: Any) -> str:
    """A game's rules for these options, as Markdown."""
    spec = find_game(game)
    return rules_in_words(spec, spec.parse_options(options))


def _file_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or module


def _reduce(spec: GameSpec) -> tuple[Any, ...]:
    """A registered game is pickled by its name. Any other, such as a variant of one, is pickled whole."""
    if GAMES.get(spec.id) is spec:
        return find_game, (spec.reference,)
    given = {field.name: getattr(spec, field.name) for field in dataclasses.fields(spec) if field.init}
    return partial(GameSpec, **given), ()


copyreg.pickle(GameSpec, _reduce)
