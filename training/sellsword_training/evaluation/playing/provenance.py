"""All that an evaluation's games depend on. Kept games count only for an evaluation that has the same."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from sellsword.agents.base import BaseAgent
from sellsword.agents.migrations import digest_in_format_1
from sellsword.engine.registry import game_digest
from sellsword.kernel.spec import GameSpec
from sellsword.seating.behaviour import lasting_digest
from sellsword.support.checks import Model, quote
from sellsword.support.hashing import digest_of
from sellsword.support.importing import is_ours
from sellsword_training.evaluation.playing.match import Match

_HASHED_FACTS = ("rules", "positions")


class Table(NamedTuple):
    """A payoff table, whose cells are kept one by one."""

    labels: Mapping[int, str]  # Those that the user gave, by the agents' ids.
    in_format_1: Sequence[Match]  # The cells that it had then, when a pair at two seats was played twice.


class Provenance(Model):
    """`digest` decides whether two are the same. The rest is there to say how they differ."""

    facts: dict[str, str]  # Each with its values in all the matches.
    agents: dict[str, str]  # Their names, by their digests.
    digest: str
    unchecked: tuple[str, ...] = ()  # The agents that can't be known by their moves.

    @classmethod
    def of(cls, matches: Sequence[Match]) -> Self:
        return cls._of(matches, _known_by, game_digest)

    @classmethod
    def of_table(cls, matches: Sequence[Match], table: Table) -> tuple[Self, list[str]]:
        """What all its cells share, and a digest of each cell's agents."""
        digests, seen = dict[int, str](), Counter[str]()

        def known_by(agent: BaseAgent, match: Match) -> tuple[str, bool]:
            digest, is_checked = _known_by(agent, match)
            if not agent.built_in:  # A few games may not tell two of a user's agents apart.
                digest = digest_of([digest, table.labels.get(id(agent), agent.name)])
            seen[digest] += 1
            digests[id(agent)] = digest_of([digest, seen[digest]])
            return digest, is_checked

        whole = cls._of(matches, known_by, game_digest)
        cells = [digest_of([digests[id(one)] for one in (match.agent, *match.others)]) for match in matches]
        return whole.model_copy(update={"agents": {}, "digest": digest_of(whole.facts)}), cells

    @classmethod
    def in_format_1(cls, matches: Sequence[Match]) -> Self:
        return cls._of(
            matches,
            lambda agent, _: (digest_in_format_1(agent), agent.built_in),
            lambda spec: digest_of(spec.dtype.names),
        )

    @classmethod
    def _of(
        cls,
        matches: Sequence[Match],
        of_agent: Callable[[BaseAgent, Match], tuple[str, bool]],
        of_game: Callable[[GameSpec], str],
    ) -> Self:
        agents = {id(agent): (agent, match) for match in matches for agent in (match.agent, *match.others)}
        known = {key: of_agent(*seated) for key, seated in agents.items()}
        digests = {key: digest for key, (digest, _) in known.items()}
        seating = [[digests[id(agent)] for agent in (match.agent, *match.others)] for match in matches]
        # A built-in game's version never changes. A user's may be edited.
        rules = {
            spec: None if is_ours(spec.module) else of_game(spec) for spec in {one.spec for one in matches}
        }
        facts = [_facts_of(match, rules[match.spec]) for match in matches]
        values: dict[str, list[str]] = defaultdict(list)
        for own in facts:
            for name, value in own.items():
                values[name].append(str(value))
        return cls(
            facts={name: ", ".join(dict.fromkeys(own)) for name, own in values.items()},
            agents={digests[key]: agent.name for key, (agent, _) in agents.items()},
            digest=digest_of([facts, seating]),
            unchecked=tuple(
                {agents[key][0].name: None for key, (_, is_checked) in known.items() if not is_checked}
            ),
        )

    def differences(self, kept: Self) -> Iterator[str]:
        if kept.digest == self.digest:
            return
        if bool(kept.agents) != bool(self.agents):
            yield "only one of the two is a tournament"
        for name in self.facts | kept.facts:
            then, now = (one.facts.get(name, "the default") for one in (kept, self))
            if then != now:
                yield f"the {name} differ" if name in _HASHED_FACTS else f"it has {name} = {then}, not {now}"
        for name in (name for digest, name in self.agents.items() if digest not in kept.agents):
            if name in kept.agents.values():
                yield f"agent {quote(name)} has changed since, in its weights, code, settings or greedy play"
            else:
                yield f"they were played by {', '.join(map(quote, kept.agents.values()))}, not by {quote(name)}"
        yield "the agents sat otherwise, or others played too"


def _known_by(agent: BaseAgent, match: Match) -> tuple[str, bool]:
    lasting, is_checked = lasting_digest(agent, lambda deal: match.start(deal % match.deals, deal))
    # A few games may miss an edit, so a user's whole file counts too.
    return digest_of([lasting, agent.identity().source_sha256]), is_checked


def _facts_of(match: Match, rules: str | None) -> dict[str, Any]:
    return {
        "game": match.spec.id,
        "rules": rules,
        "positions": match.positions and match.positions.sha256,
        "seed": match.seed,
        **{f"option {name}": value for name, value in match.options.plain().items()},
        "games": match.size,
        "records": match.records and str(match.records.resolve()),
    }
