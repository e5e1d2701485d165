"""What a run must remember beside its recipe."""

from typing import Annotated

from pydantic import Field

from sellsword.support.checks import Model, between

FORMAT = 3  # It added `identities` and `changes`.


class Source(Model):
    """The file behind a name in a recipe. An installed module has no places, since Python finds it."""

    sha256: str
    places: tuple[str, ...]  # As seen from the run folder, and from the root.


class Change(Model):
    """Code or agents that the user has let a resumed run go on with."""

    steps: int
    before: dict[str, str]  # What each name was known by until then.


class Manifest(Model):
    newest_format = FORMAT

    format: Annotated[int, between(2, FORMAT)] = FORMAT
    sources: dict[str, Source] = Field(default_factory=dict)
    identities: dict[str, str] = Field(
        default_factory=dict
    )  # A hash of each agent, class and game, by its name.
    changes: tuple[Change, ...] = ()
    baselines: tuple[str, ...] = ()  # As the user named them, which is how the log's columns do.
    default_threads: int | None = None  # What `threads = 0` came to. Another count would round differently.
    results: dict[str, str] = Field(default_factory=dict)  # The SHA-256 of each one that the run wrote.
