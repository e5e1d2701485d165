"""`Collector`: playing many tables, to collect decisions that any algorithm can learn from."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import AgentLike, Others, load_agent
from sellsword.agents.networks.agent import log_probs, sample
from sellsword.engine.batch import Batch
from sellsword.engine.hidden import others_observations
from sellsword.engine.history import MAX_HISTORY
from sellsword.engine.threads import take_rows
from sellsword.kernel.spec import GameSpec
from sellsword.seating.line_up import CALLER
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, as_list, fraction, integer, seed_or_random, whole
from sellsword_training.collection.advantages import Trajectories
from sellsword_training.collection.decisions import Columns, Decisions, as_tables, new_columns
from sellsword_training.collection.opponents import Opponents
from sellsword_training.collection.policies import LogitsPolicy, PolicyLike, policy_or_agent
from sellsword_training.recipes.recipe import MAX_ROLLOUT, OPPONENT_SHARE, SNAPSHOTS, check_rewards

Groups = dict[str, dict[str, Array]]


class Collector:
    """One policy plays every seat, except in `opponent_share` of the games: there it has one, among `opponents`.

    - `opponents`: agents in any form, each equally likely. `"snapshots"` stands for the newest `pool_snapshots`
      of those given to `add_snapshot`.
    - `history`: so many of the last moves are given to the policy, and kept with each decision.
    - `as_team`: in a co-operative game, a decision is followed by the team's next one, and not by the seat's.
    - `shaping`, `stage_reward`, `critic_sees`: as in a recipe. The policy gets the last as `secrets=`.
    - `teacher`: an agent that is asked for its `advice` at each of the policy's decisions, while `is_taught`.
    - `lean`: a few percent faster, but the decisions have no `hidden`, and the policy must give logits.
    - `options`: the game's. Each may be a list with one value per table.
    """

    def __init__(
        self,
        game: str | GameSpec,
        tables: int = 512,
        seed: int | None = None,
        opponents: Others = None,
        opponent_share: float | None = None,
        *,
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
        check_rewards(spec, shaping, stage_reward)
        if as_team and not spec.cooperative:
            raise InputError(f"as_team needs a co-operative game, and {spec.name} isn't one")
        self._streams = 1 if as_team else spec.max_players
        self._teacher, self.is_taught = None if teacher is None else load_agent(teacher, spec), True
        self._secret_columns = spec.layout.columns(critic_sees)
        self._is_lean, self._state_size = lean, 0 if lean and not critic_sees else spec.dtype.itemsize

        listed = as_list(opponents)
        named = [load_agent(one, spec) for one in listed if one is not None and one != SNAPSHOTS]
        share = OPPONENT_SHARE if opponent_share is None else fraction(opponent_share, "opponent_share")
        if opponent_share and not (named or SNAPSHOTS in listed):
            warnings.warn("opponent_share has no effect, since there are no opponents", stacklevel=2)
        pool_size = integer(pool_snapshots, "pool_snapshots", 1, 10**6)
        entries, keeps_history = listed.count(SNAPSHOTS), history > 0 or not lean or teacher is not None
        self.opponents = Opponents(batch, named, share, entries, pool_size, self.rng, keeps_history)

        self._columns = self._new_columns(0)
        self._carried = self._rows(slice(0)) | {"rewards": np.zeros(0)}
        self._player: tuple[PolicyLike, LogitsPolicy | BaseAgent] | None = None
        self._reader: weakref.ref[Decisions] | None = None  # Of the columns.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_columns": self._new_columns(0), "_reader": None, "_player": None}

    def add_snapshot(self, agent: AgentLike) -> None:
        """It joins the pool behind the entry `"snapshots"` of `opponents`, and plays from the next games on."""
        if not self.opponents.snapshot_entries:
            raise InputError(
                f"a snapshot would never play: make the collector with opponents=[{SNAPSHOTS!r}]"
            )
        self.opponents.add_snapshot(
            max(self.opponents.snapshots, default=0) + 1, load_agent(agent, self.spec)
        )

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
        actions, everywhere = np.zeros(len(batch), np.int64), np.arange(len(batch))
        progress = batch.progress() if self.shaping else None
        stages = batch.stages() if self.stage_reward else None
        try:
            for _ in range(steps):
                line_up.choose(actions)
                self._act(player, trajectories, actions, line_up.acting() == CALLER)
                ended = line_up.step(actions, everywhere)

                over = batch.terminated | batch.truncated
                trajectories.pay(ended, batch.rewards[ended, : self._streams])
                if progress is not None:
                    before, progress = progress, batch.progress()
                    gain = np.where(over, batch.progress(final=True), progress) - before
                    trajectories.pay(everywhere, self.shaping * gain[:, None])
                if stages is not None:
                    before, stages = stages, batch.stages()
                    trajectories.pay((stages != before) & ~over, np.array(self.stage_reward))
                trajectories.end_games(batch.terminated, batch.truncated)
                self.opponents.draw_line_ups(ended)
                self.steps, self.games = self.steps + len(batch), self.games + len(ended)
                self.truncated_games += int(batch.truncated.sum())
                if on_step and (goes_on := on_step(actions)) is not None and not goes_on:
                    break
        finally:
            self._carry_over(trajectories)
        self.opponents.dismiss_old_snapshots()
        decisions = Decisions(self.spec, self._columns, trajectories)
        self._reader = weakref.ref(decisions)
        return decisions

    def state_dict(self) -> tuple[Groups, dict[str, Any]]:
        """Groups of arrays, and JSON-ready data, from which a collector like this one can go on."""
        tables, variants = self.batch.state_dict()
        pool, snapshots = self.opponents.state()
        carried = dict(self._carried)
        states = carried.pop("states")
        by_field = {
            name: as_tables(self.spec, states)[name].copy() for name in self.spec.fields if states.size
        }
        arrays = {"tables": tables, "pool": pool, "carried": carried, "carried_tables": by_field}
        return arrays, {"snapshots": snapshots, "rng": self.rng.bit_generator.state, "variants": variants}

    def load_state_dict(
        self, arrays: Groups, data: Mapping[str, Any], load_snapshot: Callable[[int], BaseAgent]
    ) -> None:
        self.batch.load_state_dict(arrays["tables"], data["variants"])
        self.opponents.load_state(arrays["pool"], data["snapshots"], load_snapshot)
        self.rng.bit_generator.state = data["rng"]
        saved = dict(arrays["carried"])
        blank = self._new_columns(len(saved["actions"]))
        self._carried = {name: column[:-1] for name, column in blank.items()} | saved
        for name, values in arrays.get("carried_tables", {}).items():
            as_tables(self.spec, self._carried["states"])[name] = values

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
