"""A game's help for people, as it stands under some options."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec


class Help(NamedTuple):
    guide: Mapping[str, str]
    glossary: Mapping[str, str]


@lru_cache(maxsize=16)  # Every step of a replay asks.
def help_for(spec: GameSpec, options: Options) -> Help:
    table = spec.blank(options)[0]
    return Help(*(part(table) if callable(part) else part for part in (spec.guide, spec.glossary)))
