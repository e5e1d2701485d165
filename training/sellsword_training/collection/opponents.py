"""Seating the learner among the league's agents, and keeping the score against each."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.engine.batch import Batch
from sellsword.seating.line_up import CALLER, LineUp
from sellsword.seating.roster import LEARNER, Roster
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword_training.collection.league import League, Tally, added_up, faded, hardness, is_pool
from sellsword_training.distributed.workers import ALONE
from sellsword_training.recipes.opponents import OWN_PAST, SNAPSHOTS


class Ending(NamedTuple):
    """How a game ended for the learner."""

    table: int
    players: tuple[str, ...]  # By seat.
    rewards: list[float]  # Of the learner's seats.


class Opponents:
    """In `share` of the games the learner has `learner_seats`, and one entry of the league has the others."""

    def __init__(
        self,
        batch: Batch,
        league: League,
        share: float,
        prefers_hardest: bool,
        learner_seats: int,
        rng: np.random.Generator,
        keeps_history: bool,
    ) -> None:
        self.workers = ALONE  # With several, the league is the same in each, and so are its scores.
        self._held: list[BaseAgent] = []  # Agents that may still have a seat at another worker's table.
        self.batch, self.league, self.share = batch, league, share
        self.first_entries_rest = False  # Then all is self-play, until they are replaced.
        self.line_up = LineUp(batch, [], keeps_history)
        self.line_up.draw_from(rng)
        self.win_rates: dict[str, float] = {}  # In the last rollout, by name.
        self._prefers_hardest, self._learner_seats, self._rng = prefers_hardest, learner_seats, rng
        self._roster = Roster(SNAPSHOTS)
        self._has_changed, self._has_played = False, False
        # An agent's key in these is its name, but each snapshot has its own.
        self._recent: dict[str, Tally] = {}
        self._latest: dict[str, Tally] = {}
        self._latest_by_name: dict[str, Tally] = {}
        self._arrange()
        self.draw_line_ups(np.arange(len(batch)))

    def agents(self) -> list[BaseAgent]:
        """All but the snapshots. Those that have been replaced are among them until their last games are over."""
        return [*(agent for agent in self.league.named() if agent is not None), *self._replaced]

    def agents_to_store(self) -> list[BaseAgent]:
        """Those that `load_state` will need. Until the entries are replaced, a new collector has them itself."""
        return self.agents() if self._has_changed else []

    def replace(self, entries: Sequence[BaseAgent], share: float) -> None:
        """An agent that is already here stays as it is, so giving the same entries again changes nothing."""
        known = {agent.identity(): agent for agent in reversed(self.agents())}
        self._hold(self.agents() if self._has_played else [])
        self.league.set_entries(
            [entry.with_each_part(lambda part: known.setdefault(part.identity(), part)) for entry in entries]
        )
        self.share, self._has_changed = share, True
        if not self._has_played:
            self.line_up.by_seat[:] = CALLER
        self._arrange()
        if not self._has_played:
            self.draw_line_ups(np.arange(len(self.batch)))

    def add_snapshot(self, steps: int, snapshot: BaseAgent) -> None:
        self.league.snapshots[steps] = snapshot
        self._arrange()

    def step(self, actions: Array) -> list[Ending]:
        """Play an action at every table, and seat the games that follow those that end."""
        batch, self._has_played = self.batch, True
        by_seat, sizes = self.line_up.by_seat.copy(), batch.num_players
        ended = self.line_up.step(actions, np.arange(len(batch)))
        games = ended, by_seat[ended], sizes[ended], batch.final_winners(), batch.rewards[ended]
        endings = [self._score(*game) for game in zip(*(column.tolist() for column in games), strict=True)]
        self.draw_line_ups(ended)
        return endings

    def end_rollout(self) -> None:
        """Take its games into account, and let go of the agents that will play no more."""
        league, line_up = self.league, self.line_up
        seated = self._pool_with_other_workers()
        self.win_rates = {name: wins / games for name, (wins, games) in self._latest_by_name.items()}
        idle = (LEARNER,) if league.has_snapshots else (LEARNER, SNAPSHOTS)
        keys = {key for name, key in zip(self._names, self._keys, strict=True) if name not in idle}
        self._recent = faded(self._recent, self._latest, sorted(keys))
        self._latest, self._latest_by_name = {}, {}
        league.snapshots = {
            steps: agent
            for steps, agent in league.snapshots.items()
            if steps in league.newest
            or any(self._keys[line_up.index_of(part)] in seated for part in agent.parts())
        }
        self._hold([agent for agent in self._replaced if self._keys[line_up.index_of(agent)] in seated])
        self._arrange()

    def draw_line_ups(self, tables: Array) -> None:
        """Seat new games: the learner in every seat, or in some random ones among frozen agents."""
        rng, by_seat, sizes = self._rng, self.line_up.by_seat, self.batch.num_players[tables]
        share = 0 if self.first_entries_rest and not self._has_changed else self.share
        frozen = np.where(rng.random(len(tables)) < share, self._draw(len(tables), rng), CALLER)
        self.line_up.seat(tables, frozen[:, None])
        if self._learner_seats == 1:
            by_seat[tables, rng.integers(sizes)] = CALLER
        else:
            is_absent = np.arange(by_seat.shape[1]) >= sizes[:, None]
            shuffled = (rng.random(is_absent.shape) + is_absent).argsort(axis=1)
            by_seat[tables[:, None], shuffled[:, : self._learner_seats]] = CALLER

    def state(self) -> tuple[dict[str, Array], dict[str, Any]]:
        league, agents = self.league, self.agents()
        numbered = [*league.named(), *league.snapshots.values(), *self._replaced]
        numbers = [CALLER if agent is None else numbered.index(agent) for agent in self.line_up.agents]
        data = {
            "entries": league.entries_as_data(agents) if self._has_changed else None,
            "share": self.share,
            "has_played": self._has_played,
            "recent": self._recent,
            "roster": self._roster.state(),
            "numbers": self._roster.numbers_of(agents),
        }
        arrays = {"line_ups": np.array([*numbers, CALLER])[self.line_up.by_seat], **self.line_up.state()}
        return arrays, {"snapshots": list(league.snapshots), "league": data}

    def load_state(
        self,
        arrays: Mapping[str, Array] | None,
        data: Mapping[str, Any],
        load_snapshot: Callable[[int], BaseAgent],
        agents: Sequence[BaseAgent],
    ) -> None:
        """`agents` are what `agents_to_store` gave. Without `arrays`, all the tables have new games.

        Only the snapshots that will play again are loaded.
        """
        league, line_up = self.league, self.line_up
        line_ups = arrays["line_ups"] if arrays else np.full_like(line_up.by_seat, CALLER)
        seated = set[int]().union(*self.workers.gather(np.unique(line_ups).tolist()))
        self._has_played = True
        if saved := data.get("league"):  # Formats 1 and 2 had none, as their entries never changed.
            self._has_changed, self._has_played = saved["entries"] is not None, saved["has_played"]
            if self._has_changed:
                league.load_entries(saved["entries"], agents)
            self.share, self._recent = (
                saved["share"],
                {key: tuple(one) for key, one in saved["recent"].items()},
            )
            present = zip(agents or self.agents(), saved["numbers"], strict=True)
            self._roster.load_state(saved["roster"], list(present))
        named, taken = league.named(), data["snapshots"]
        replaced = [agent for agent in agents if agent not in named]
        league.snapshots = {
            steps: load_snapshot(steps)
            for number, steps in enumerate(taken, len(named))
            if steps in taken[-league.pool_size :] or number in seated
        }
        numbered = [*named, *map(league.snapshots.get, taken), *replaced]
        line_up.load_state(arrays or {})
        line_up.by_seat[:] = CALLER
        line_up.keep_only(numbered)
        line_up.by_seat[:] = np.array([*map(line_up.index_of, numbered), CALLER])[line_ups]
        self._hold(replaced if arrays else [])
        self._arrange()
        if not arrays:
            self.draw_line_ups(np.arange(len(self.batch)))

    def check_agreement(self, leagues: Sequence[object]) -> None:
        if any(one != leagues[0] for one in leagues):
            raise InputError(
                "the workers' leagues differ: every worker must call set_opponents alike. Decide by what they "
                "share, such as num_timesteps or the collector's win_rates"
            )

    def _hold(self, agents: list[BaseAgent]) -> None:
        self._held = agents if self.workers.size > 1 else []

    def _pool_with_other_workers(self) -> set[str]:
        """Add their latest games to this one's, and return the keys of the agents that have a seat anywhere."""
        seated = {self._keys[index] for index in np.unique(self.line_up.by_seat)}
        league = self._names, self.share, self.league.entries_as_data(self.agents())
        leagues, seats, *tallies = zip(
            *self.workers.gather((league, seated, self._latest, self._latest_by_name)), strict=True
        )
        self.check_agreement(leagues)
        self._latest, self._latest_by_name = map(added_up, tallies)
        return set[str]().union(*seats)

    def _arrange(self) -> None:
        """Index the agents, and work out the chances of drawing each.

        The line-up asks agents in the order of their indices, so that order follows from the saved state alone.
        """
        league, line_up = self.league, self.line_up
        present = [*league.named(), *league.snapshots.values()]
        held = [agent for agent in self._held if agent not in present]
        staying = line_up.keep_only([*present, *held])
        self._replaced = [*held, *(agent for agent in line_up.agents[staying:] if agent is not None)]
        agents = self.agents()
        known = {
            line_up.index_of(agent): (SNAPSHOTS, f"{SNAPSHOTS} {steps}")
            for steps, snapshot in league.snapshots.items()
            for agent in (snapshot, *snapshot.parts())
        }
        for agent, number in zip(agents, self._roster.numbers_of(agents), strict=True):
            known[line_up.index_of(agent)] = self._roster.names[number], f"agent {number}"
        # The last item is the caller's.
        self._names, self._keys = zip(
            *(known[index] for index in sorted(known)), (LEARNER, LEARNER), strict=True
        )

        def factor(agent: BaseAgent) -> float:
            recent = self._recent.get(self._keys[line_up.index_of(agent)], (0, 0))
            return hardness(recent) if self._prefers_hardest else 1.0

        pools = [league.weighted(entry, factor) for entry in league.entries]
        self._is_past = np.array([entry == OWN_PAST for entry in league.entries])
        self._indices = np.array(
            [
                line_up.index_of(pool if is_pool(entry) else None if entry == OWN_PAST else entry)
                for entry, (pool, _) in zip(league.entries, pools, strict=True)
            ]
        )
        self._snapshots = [*map(line_up.index_of, league.newest.values())]
        # An entry that has nobody yet means self-play, and is as likely as an unknown opponent.
        self._chances = self._as_chances([weight or hardness((0, 0)) for _, weight in pools])
        self._snapshot_chances = self._as_chances([*map(factor, league.newest.values())])

    def _as_chances(self, weights: Sequence[float]) -> Array | None:
        return np.array(weights) / sum(weights) if self._prefers_hardest and weights else None

    def _draw(self, games: int, rng: np.random.Generator) -> Array:
        if not self.league.entries:
            return np.full(games, CALLER)
        entries = rng.choice(len(self._indices), games, p=self._chances)
        # Until there is a snapshot, their entries mean self-play.
        snapshots = (
            rng.choice(self._snapshots, games, p=self._snapshot_chances) if self._snapshots else CALLER
        )
        return np.where(self._is_past[entries], snapshots, self._indices[entries])

    def _score(self, table: int, by_seat: list[int], size: int, winners: int, rewards: list[float]) -> Ending:
        """A game counts once for each agent that sat at its table."""
        seated = by_seat[:size]
        if seated.count(CALLER) == size:  # Most games, so it is worth the shortcut.
            return Ending(table, (LEARNER,) * size, rewards[:size])
        own = [seat for seat, index in enumerate(seated) if index == CALLER]
        won = sum(winners >> seat & 1 for seat in own)
        win = min(won, 1) if self.batch.spec.cooperative else won / max(winners.bit_count(), 1)
        for tallies, keys in ((self._latest, self._keys), (self._latest_by_name, self._names)):
            for key in dict.fromkeys(keys[index] for index in seated if index != CALLER):
                wins, games = tallies.get(key, (0, 0))
                tallies[key] = wins + win, games + 1
        return Ending(table, tuple(self._names[index] for index in seated), [rewards[seat] for seat in own])
