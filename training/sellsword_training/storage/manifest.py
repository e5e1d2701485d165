"""What a run must remember beside its recipe."""

from typing import Annotated

from pydantic import Field

from sellsword.agents.names import parse
from sellsword.support.checks import Model, between

FORMAT = 3  # It added `identities`, `callbacks` and `changes`.
SET_OPPONENTS = "set_opponents"  # In a change, the name for the agents that the run was given on its way.


class Source(Model):
    """The file behind a name in a recipe. An installed module has no places, since Python finds it."""

    sha256: str
    places: tuple[str, ...]  # As seen from the run folder, and from the root.


class Change(Model):
    """Code, agents or a length that the user has let a resumed run go on with."""

    steps: int
    before: dict[str, str]  # What each name was known by until then.
    total_steps: int | None = None  # The length that its schedules followed until then, if that changed.

    def hash_before(self, name: str) -> str | None:
        """None if `name` kept its meaning. A run of format 2 knew only the parts of a name."""
        parts = (self.before.get(str(part), "") for part in parse(name).parts())
        return self.before.get(name) or "".join(parts) or None


class Manifest(Model):
    newest_format = FORMAT

    format: Annotated[int, between(2, FORMAT)] = FORMAT
    sources: dict[str, Source] = Field(default_factory=dict)
    # A hash of each agent, class and game, by its name.
    identities: dict[str, str] = Field(default_factory=dict)
    callbacks: tuple[str, ...] = ()  # A hash of each of the user's own, with which it last trained.
    changes: tuple[Change, ...] = ()
    baselines: tuple[str, ...] = ()  # As the user named them, which is how the log's columns do.
    default_threads: int | None = None  # What `threads = 0` came to. Another count would round differently.
    default_workers: int = 1  # What `workers = 0` came to.
    results: dict[str, str] = Field(default_factory=dict)  # The SHA-256 of each one that the run wrote.
