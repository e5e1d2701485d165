"""`Collector`: playing many tables, to collect decisions that any algorithm can learn from."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.identity import Identity
from sellsword.agents.loading import AgentLike, Others, load_agent
from sellsword.agents.names import Code
from sellsword.agents.networks.agent import log_probs, sample
from sellsword.engine.batch import Batch
from sellsword.engine.hidden import others_observations
from sellsword.engine.history import MAX_HISTORY
from sellsword.engine.threads import take_rows
from sellsword.kernel.spec import GameSpec
from sellsword.seating.line_up import CALLER
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, as_list, choice, fraction, integer, seed_or_random, whole
from sellsword_training.collection.advantages import Trajectories
from sellsword_training.collection.decisions import Columns, Decisions, as_tables, new_columns
from sellsword_training.collection.league import League
from sellsword_training.collection.opponents import Ending, Opponents
from sellsword_training.collection.policies import LogitsPolicy, PolicyLike, policy_or_agent
from sellsword_training.recipes.opponents import SNAPSHOTS, load_opponent
from sellsword_training.recipes.recipe import (
    MAX_ROLLOUT,
    OPPONENT_SHARE,
    SAMPLINGS,
    check_learner_seats,
    check_rewards,
)

Groups = dict[str, dict[str, Array]]


class Collector:
    """Plays many tables, and returns the decisions of a policy, for any algorithm to learn from.

    The policy plays every seat, except in `opponent_share` of the games: there it sits among `opponents`.

    - `opponents`: agents in any form. `"snapshots"` stands for the newest `pool_snapshots` of those given to
      `add_snapshot`. `opponent_sampling` and `learner_seats` are as in a recipe.
    - `history`: so many of the last moves are given to the policy, and kept with each decision.
    - `as_team`: in a co-operative game, a decision is followed by the team's next one, and not by the seat's.
    - `shaping`, `stage_reward`, `critic_sees`: as in a recipe. The policy gets the last as `secrets=`.
    - `teacher`: an agent that is asked for its `advice` at each of the policy's decisions, while `is_taught`.
    - `lean`: a few percent faster, but the decisions have no `hidden`, and the policy must give logits.
    - `options`: the game's. Each may be a list with one value per table.

    After `collect`, `win_rates` has the policy's against each opponent, by name, and `mean_return` is its seats'
    reward a game, extra rewards included. Both cover the games that ended in that call.
    """

    def __init__(
        self,
        game: str | GameSpec,
        tables: int = 512,
        seed: int | None = None,
        opponents: Others = None,
        opponent_share: float | None = None,
        *,
        opponent_sampling: str = "even",
        learner_seats: int = 1,
        pool_snapshots: int = 5,
        history: int = 0,
        as_team: bool = False,
        shaping: float = 0.0,
        stage_reward: float = 0.0,
        critic_sees: Sequence[str] = (),
        teacher: AgentLike | None = None,
        lean: bool = False,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.rng = np.random.default_rng(seed_or_random(seed))
        self.batch = batch = Batch(game, tables, int(self.rng.integers(2**63)), threads, **options)
        self.spec = spec = batch.spec
        self.history = integer(history, "history", 0, MAX_HISTORY)
        self.shaping, self.stage_reward = shaping, stage_reward
        self.steps = self.games = self.truncated_games = 0  # So far, over all tables.
        self.learner_steps = 0  # Those of the steps that were the policy's.
        self.endings: list[Ending] = []  # Of the last step.
        self.mean_return: float | None = None
        self._extra_rewards = np.zeros(len(batch))  # Of each game so far.
        check_rewards(spec, shaping, stage_reward)
        if as_team and not spec.cooperative:
            raise InputError(f"as_team needs a co-operative game, and {spec.name} isn't one")
        self._streams = 1 if as_team else spec.max_players
        self._teacher, self.is_taught = None if teacher is None else load_agent(teacher, spec), True
        self._secret_columns = spec.layout.columns(critic_sees)
        self._is_lean, self._state_size = lean, 0 if lean and not critic_sees else spec.dtype.itemsize

        self.prepare: Callable[[BaseAgent], BaseAgent] = _as_it_is  # A learner on a GPU moves networks there.
        self.origins: dict[Identity, AgentLike | None] = {}  # What each opponent was loaded from.
        league = League(self._load(opponents), integer(pool_snapshots, "pool_snapshots", 1, 10**6))
        if opponent_share and not league.entries:
            warnings.warn("opponent_share has no effect, since there are no opponents", stacklevel=2)
        check_learner_seats(
            integer(learner_seats, "learner_seats", 1, spec.max_players), batch.num_players.min()
        )
        self.opponents = Opponents(
            batch,
            league,
            OPPONENT_SHARE if opponent_share is None else fraction(opponent_share, "opponent_share"),
            choice(opponent_sampling, "opponent_sampling", SAMPLINGS) == "hardest",
            int(learner_seats),
            self.rng,
            keeps_history=history > 0 or not lean or teacher is not None,
        )

        self._columns = self._new_columns(0)
        self._carried = self._rows(slice(0)) | {"rewards": np.zeros(0)}
        self._player: tuple[PolicyLike, LogitsPolicy | BaseAgent] | None = None
        self._reader: weakref.ref[Decisions] | None = None  # Of the columns.

    def __repr__(self) -> str:
        return f"<Collector: {len(self.batch):,} tables of {self.spec.id}, {self.steps:,} steps>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_columns": self._new_columns(0), "_reader": None, "_player": None}

    @property
    def win_rates(self) -> dict[str, float]:
        """The policy's win rate with each opponent in the last `collect`, by name."""
        return self.opponents.win_rates

    def set_opponents(self, agents: Others, share: float | None = None) -> None:
        """Replace `opponents`, and with `share` also `opponent_share`, from each table's next game on."""
        self.origins = {
            key: self.origins.get(key) for key in (one.identity() for one in self.opponents.agents())
        }
        entries = self._load(agents, self.opponents.agents())
        if agents is None:
            raise InputError("name the new opponents. For self-play alone, give an empty list")
        if share is None and entries and not self.opponents.share:
            raise InputError(
                "these opponents would never play, since opponent_share is 0: give share= as well"
            )
        self.opponents.replace(entries, self.opponents.share if share is None else fraction(share, "share"))

    def add_snapshot(self, agent: AgentLike) -> None:
        """Add an agent to those that the entry `"snapshots"` of `opponents` stands for, from the next games on."""
        if not (league := self.opponents.league).has_snapshots:
            raise InputError(
                f"a snapshot would never play: make the collector with opponents=[{SNAPSHOTS!r}], "
                "or give that to set_opponents"
            )
        self.opponents.add_snapshot(max(league.snapshots, default=0) + 1, load_agent(agent, self.spec))

    def collect(
        self, policy: PolicyLike, steps: int = 32, on_step: Callable[[Array], bool | None] | None = None
    ) -> Decisions:
        """Play `steps` decisions at every table, and return those of the policy that have been closed.

        `policy(observations, masks)` gives logits and values in NumPy. With a `history`, that is its third
        argument. `policy` may also be any agent. A decision with one legal action is played without a record.

        Each seat's newest decision is still open. It comes with a later call, whose policy judges it again, so
        that every probability ratio starts at 1. `on_step(actions)` follows each step, and may stop with False.
        """
        batch, line_up = self.batch, self.opponents.line_up
        steps = integer(whole(steps), "steps", 1, max(MAX_ROLLOUT // len(batch), 1))
        check_rewards(self.spec, self.shaping, self.stage_reward)
        if not self._player or policy is not self._player[0]:  # An agent's memory must outlast the call.
            self._player = policy, policy_or_agent(policy, self.spec, self.history)
        player = self._player[1]
        if self._is_lean and not isinstance(player, LogitsPolicy):
            raise InputError("a lean collector can't play by an agent that gives no logits")
        trajectories = self._begin(steps, player)
        actions, everywhere, returns = np.zeros(len(batch), np.int64), np.arange(len(batch)), list[float]()
        progress = batch.progress() if self.shaping else None
        stages = batch.stages() if self.stage_reward else None
        try:
            for _ in range(steps):
                line_up.choose(actions)
                self._act(player, trajectories, actions, own := line_up.acting() == CALLER)
                self.endings = self.opponents.step(actions)

                ended = (over := batch.terminated | batch.truncated).nonzero()[0]
                trajectories.pay(ended, batch.rewards[ended, : self._streams])
                if progress is not None:
                    before, progress = progress, batch.progress()
                    gain = np.where(over, batch.progress(final=True), progress) - before
                    trajectories.pay(everywhere, self.shaping * gain[:, None])
                    self._extra_rewards += self.shaping * gain
                if stages is not None:
                    before, stages = stages, batch.stages()
                    trajectories.pay(advanced := (stages != before) & ~over, np.array(self.stage_reward))
                    self._extra_rewards[advanced] += self.stage_reward
                trajectories.end_games(batch.terminated, batch.truncated)
                extras = zip(self.endings, self._extra_rewards[ended].tolist(), strict=True)
                returns += [sum(one.rewards) / len(one.rewards) + extra for one, extra in extras]
                self._extra_rewards[ended] = 0
                self.learner_steps += int(np.count_nonzero(own))
                self.steps, self.games = self.steps + len(batch), self.games + len(ended)
                self.truncated_games += int(batch.truncated.sum())
                if on_step and (goes_on := on_step(actions)) is not None and not goes_on:
                    break
        finally:
            self._carry_over(trajectories)
        self.opponents.end_rollout()
        returns = [one for own in self.opponents.workers.gather(returns) for one in own]
        self.mean_return = fmean(returns) if returns else None
        decisions = Decisions(self.spec, self._columns, trajectories)
        self._reader = weakref.ref(decisions)
        return decisions

    def state_dict(self) -> tuple[Groups, dict[str, Any]]:
        """Groups of arrays, and JSON-ready data, from which a collector like this one can go on."""
        tables, variants = self.batch.state_dict()
        pool, league = self.opponents.state()
        pool["extra_rewards"] = self._extra_rewards.copy()
        carried = dict(self._carried)
        states = carried.pop("states")
        by_field = {
            name: as_tables(self.spec, states)[name].copy() for name in self.spec.fields if states.size
        }
        arrays = {"tables": tables, "pool": pool, "carried": carried, "carried_tables": by_field}
        return arrays, {**league, "rng": self.rng.bit_generator.state, "variants": variants}

    def load_state_dict(
        self,
        arrays: Groups,
        data: Mapping[str, Any],
        load_snapshot: Callable[[int], BaseAgent],
        opponents: Sequence[BaseAgent] = (),
    ) -> None:
        """`opponents` are what `self.opponents.agents_to_store()` gave when the state was taken."""
        self.batch.load_state_dict(arrays["tables"], data["variants"])
        self.opponents.load_state(arrays["pool"], data, load_snapshot, [*map(self.prepare, opponents)])
        self._extra_rewards[:] = arrays["pool"].get("extra_rewards", 0)
        self.rng.bit_generator.state = data["rng"]
        saved = dict(arrays["carried"])
        blank = self._new_columns(len(saved["actions"]))
        self._carried = {name: column[:-1] for name, column in blank.items()} | saved
        for name, values in arrays.get("carried_tables", {}).items():
            as_tables(self.spec, self._carried["states"])[name] = values

    def load_league(
        self,
        data: Mapping[str, Any],
        load_snapshot: Callable[[int], BaseAgent],
        opponents: Sequence[BaseAgent],
        seed: int,
    ) -> None:
        """Take only the league from the state of a collector with other tables, and deal new games."""
        self.rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        self.batch.reset(int(self.rng.integers(2**63)))
        self.opponents.load_state(None, data, load_snapshot, [*map(self.prepare, opponents)])

    def _load(self, opponents: Others, present: Sequence[BaseAgent] = ()) -> list[BaseAgent]:
        def load(given: AgentLike, spec: GameSpec) -> BaseAgent:
            if kind := _class_of(given):  # Another instance would count as another opponent.
                for agent in present:
                    if _class_of(self.origins.get(agent.identity())) is kind:
                        return agent
            agent = self.prepare(load_agent(given, spec))
            if not isinstance(given, BaseAgent):
                self.origins[agent.identity()] = given
            return agent

        return [load_opponent(one, self.spec, load) for one in as_list(opponents) if one is not None]

    def _new_columns(self, rows: int) -> Columns:
        secrets = (self.spec.max_players - 1) * len(self._secret_columns)
        return new_columns(self.spec, rows, self.history, secrets, self._state_size)

    def _begin(self, steps: int, player: LogitsPolicy | BaseAgent) -> Trajectories:
        """New trajectories, which begin with the decisions that the last call left open."""
        carried, count = self._carried, len(self._carried["actions"])
        capacity = len(self.batch) * (steps + self._streams)
        # Fresh memory is slow to touch, so the last is used again if nobody reads it any more.
        if (self._reader and self._reader() is not None) or len(self._columns["actions"]) <= capacity:
            self._columns = self._new_columns(capacity)
        rows = self._rows(slice(count))
        for name, column in rows.items():
            column[:] = carried[name]
        values = np.zeros(count, np.float32)
        if count and isinstance(player, LogitsPolicy):
            logits, values = player(rows)
            rows["log_probs"][:] = log_probs(logits, rows["masks"])[np.arange(count), rows["actions"]]
        trajectories = Trajectories(len(self.batch), self._streams, capacity)
        indices = trajectories.add(rows["tables"], rows["seats"] % self._streams, values)
        trajectories.rewards[indices] = carried["rewards"]
        return trajectories

    def _carry_over(self, trajectories: Trajectories) -> None:
        indices, columns = trajectories.open_indices(), self._columns
        carried = {name: np.empty_like(column[: len(indices)]) for name, column in columns.items()}
        take_rows([(columns[name], carried[name]) for name in columns], indices, self.batch.threads)
        self._carried = carried | {"rewards": trajectories.rewards[indices]}

    def _act(
        self, player: LogitsPolicy | BaseAgent, trajectories: Trajectories, actions: Array, own: Array
    ) -> None:
        batch = self.batch
        forced = own & (batch.num_legal == 1)
        deciding = own & ~forced
        actions[forced] = batch.masks[forced].argmax(axis=1)
        if not len(tables := np.flatnonzero(deciding)):
            return
        rows = self._rows(slice(trajectories.size, trajectories.size + len(tables)))
        self._note_what_is_seen(rows, tables, deciding)
        if not isinstance(player, LogitsPolicy):
            self.opponents.line_up.asker.ask(player, actions, own)
            rows["actions"][:], values = actions[tables], np.zeros(len(tables), np.float32)
            rows["log_probs"][:] = 0 if player.is_deterministic else np.nan
        else:
            logits, values = player(rows)
            rows["actions"][:], rows["log_probs"][:] = sample(
                self.spec, logits, rows["masks"], self.rng.random(len(logits)), batch.threads
            )
            if np.isnan(rows["log_probs"]).any():
                raise InputError("the policy returned NaN or infinite logits for legal actions")
            actions[tables] = rows["actions"]
        advice = actions.copy()
        if self._teacher and self.is_taught:
            self.opponents.line_up.asker.ask(self._teacher, advice, deciding)
        rows["advice"][:] = advice[tables]
        trajectories.add(tables, rows["seats"] % self._streams, values)

    def _note_what_is_seen(self, rows: Columns, tables: Array, where: Array) -> None:
        batch = self.batch
        rows["tables"][:], rows["seats"][:] = tables, batch.seats[tables]
        sources: Columns = {
            "observations": batch.observations,
            "masks": batch.masks,
            "states": batch.table_bytes[:, : self._state_size],
        }
        take_rows([(source, rows[name]) for name, source in sources.items()], tables, batch.threads)
        if self.history:
            rows["history"][:] = self.opponents.line_up.log.turns(where).history(self.history)
        if len(self._secret_columns):
            states = as_tables(self.spec, rows["states"])
            secrets = others_observations(self.spec, states, self._secret_columns, batch.threads)
            rows["secrets"][:] = secrets.reshape(len(tables), -1)

    def _rows(self, indices: slice) -> Columns:
        return {name: column[indices] for name, column in self._columns.items()}


def _class_of(origin: object) -> type | None:
    found = origin.reference.load("agent") if isinstance(origin, Code) else origin
    return found if isinstance(found, type) else None


def _as_it_is(agent: BaseAgent) -> BaseAgent:
    return agent
