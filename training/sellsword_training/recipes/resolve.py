"""`resolve`: from a request to a recipe. This is the one place that says which setting wins."""

import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sellsword.agents.names import parse
from sellsword.engine.registry import find_game, registered_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, check_format, quote
from sellsword.support.importing import Reference
from sellsword_training.recipes.idle_settings import warn_of_idle_settings
from sellsword_training.recipes.recipe import (
    ADJUSTABLE,
    BUILT_IN_NETWORK,
    FORMAT,
    OWN_NETWORK,
    Recipe,
    as_name,
)
from sellsword_training.recipes.request import Request, Settings
from sellsword_training.recipes.user_code import UserCode
from sellsword_training.recipes.warm_start import brought_settings


def resolve(request: Request, stored: Recipe | None = None, free: Collection[str] = ()) -> Recipe:
    """The recipe of a new run, or of one that goes on from `stored`. Errors call that by the request's title.

    `free` are the settings that a sweep varies, in which a stored run is expected to differ from its recipe.
    """
    request = _with_stored_names(request, stored) if stored else request
    given = {**request.written, **request.changes}
    base = _giving_way(request.base, given)
    # Each layer overrides those before it. The schema's defaults lie below them all, and the changes on top.
    layers = [
        request.defaults,
        base,
        _brought_by_the_start({**base, **given}, request.code, stored),
        request.written,
    ]
    if stored is None:
        recipe = _merged(layers, request)
        warn_of_idle_settings(recipe, given, request.changes)
        return recipe

    asked = _merged(layers, request, stored) if request.base or request.written else None
    if asked and asked.spec.id != stored.spec.id:
        raise InputError(f"{request.title} is a run of {stored.spec.id}, not of {asked.spec.id}")
    recipe = _merged([*layers, stored.model_dump()], request, stored)
    check_same_run(stored, recipe, request.title)
    tops = {"options" if key in stored.spec.options.model_fields else key.partition(".")[0] for key in free}
    differing = [key for key in recipe.differences(asked) if key not in tops] if asked else []
    if kept := [f"{key} = {quote(getattr(recipe, key))}" for key in differing]:
        warnings.warn(
            f"{request.title} goes on with its own settings, not the recipe's: {', '.join(kept)}",
            stacklevel=2,
        )
    return recipe


def check_same_run(stored: Recipe, asked: Recipe, run: object) -> None:
    for key in stored.differences(asked):
        if key not in ADJUSTABLE:
            then, now = quote(getattr(stored, key)), quote(getattr(asked, key))
            raise InputError(
                f"{run} was started with {key} = {then}, not {now}. "
                f"A resumed run can change only {', '.join(ADJUSTABLE)}"
            )


def game_of(settings: Settings, stored: Recipe | None = None) -> GameSpec | None:
    """The game that unchecked settings name. This imports a user's own, unless `stored` already plays it."""
    game, version = settings.get("game"), settings.get("version")
    if not game:
        return None
    name = Reference.parse(game).name.strip().lower()
    if stored and name in (stored.spec.name, stored.spec.id):
        return stored.spec
    spec = find_game(game)
    return registered_game(name, version, "the recipe") if type(version) is int else spec


def _giving_way(base: Settings, given: Settings) -> dict[str, Any]:
    """A base recipe's network gives way to the user's, or to a trained one's. Its teacher is for a new agent.

    Opponents that the user chooses play to the end.
    """
    dropped: tuple[str, ...] = (
        (*BUILT_IN_NETWORK, "critic_sees", "precision", "start_from") if given.get("network") else ()
    )
    dropped += (*BUILT_IN_NETWORK, "teacher") if given.get("start_from") else ()
    dropped += ("seat_encoder",) if given.get("seat_tokens") else ()
    dropped += ("opponents_until",) if given.keys() & {"opponents", "opponent_share"} else ()
    return {key: value for key, value in base.items() if key not in dropped}


def _brought_by_the_start(settings: Settings, code: UserCode, stored: Recipe | None) -> dict[str, Any]:
    """The network of `start_from`. A stored run has it already, and that agent may be gone."""
    if stored:
        return stored.model_dump(include={*BUILT_IN_NETWORK, *OWN_NETWORK}) if stored.start_from else {}
    start = settings.get("start_from")
    if not (start and isinstance(start, str | os.PathLike) and (spec := game_of(settings))):
        return {}
    brought = brought_settings(code.agent(as_name(start), spec), settings.get("network"))
    # Either excludes the other, and a recipe that names the wrong one should hear that it misfits the start.
    named = settings.get("seat_encoder") or settings.get("seat_tokens")
    return {key: value for key, value in brought.items() if not (named and key.startswith("seat_"))}


def _merged(layers: Sequence[Settings], request: Request, stored: Recipe | None = None) -> Recipe:
    """A change may reach into tables with dots, as in `options.rules`, or name a game's option directly."""
    merged, what = {key: value for layer in layers for key, value in layer.items()}, f"recipe {request.title}"
    check_format(merged, what, FORMAT)
    spec = game_of({**merged, **request.changes}, stored)
    if stored and spec is stored.spec:
        merged.setdefault("version", spec.version)
    for key, value in request.changes.items():
        is_an_option = spec and key.partition(".")[0] in spec.options.model_fields
        *tables, last = (f"options.{key}" if is_an_option else key).split(".")
        inner = merged
        for table in tables:
            if not isinstance(inner.setdefault(table, {}), Mapping):
                raise InputError(f"can't set {key}: {table} is not a table")
            inner[table] = inner = dict(inner[table])
        inner[last] = value
    recipe = Recipe.parse(merged, what)
    return recipe.pinned(stored) if stored else recipe


def _with_stored_names(request: Request, stored: Recipe) -> Request:
    """The same class has other names on the command line, in a module, in a script and in a notebook.

    Whether it has the same code shows when the run's identities are compared.
    """
    written, changes = dict(request.written), dict(request.changes)
    for settings in (written, changes):
        for key in ("network", "algorithm"):
            given, then = settings.get(key), getattr(stored, key)
            if (
                isinstance(given, str)
                and then
                and given != then
                and parse(given).short() == parse(then).short()
            ):
                settings[key], request.code.aliases[then] = then, given
    return replace(request, written=written, changes=changes)
