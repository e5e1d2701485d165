"""What SB3's callbacks see of self-play, and how a run treats them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback, EveryNTimesteps
from stable_baselines3.common.type_aliases import MaybeCallback

from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, as_list, quote
from sellsword.support.code_hash import code_hash
from sellsword.support.hashing import digest_of
from sellsword_training.collection.collector import Collector
from sellsword_training.distributed.workers import Workers


@contextmanager
def last_step(collector: Collector, actions: Array) -> Iterator[dict[str, Any]]:
    """Lend a callback the `locals` of the step that has just been played, and refuse any change to them.

    Each table is one environment, whose rewards are those of the learner's first seat.
    """
    batch = collector.batch
    dones, rewards = batch.terminated | batch.truncated, np.zeros(len(batch), np.float32)
    infos: list[dict[str, Any]] = [{} for _ in range(len(batch))]
    for (table, players, own), length in zip(collector.endings, batch.final_steps().tolist(), strict=True):
        rewards[table], infos[table] = own[0], {"episode": {"r": own[0], "l": length}, "players": players}
    played = {"actions": actions, "rewards": rewards, "dones": dones}
    lent = {name: values.copy() for name, values in played.items()}
    yield {**lent, "new_obs": batch.observations, "infos": infos}
    if changed := [name for name in played if lent[name].tobytes() != played[name].tobytes()]:
        raise InputError(
            f"a callback has changed the {changed[0]}, which are only a report by table. For other rewards, "
            "set shaping, or change the rollout_buffer's advantages and returns in _on_rollout_end"
        )


class StoppingLate(CallbackList):
    """Callbacks whose request to stop waits for the end of the update, so that a run can go on as if unbroken."""

    has_asked = False

    def __init__(self, callbacks: Sequence[BaseCallback], workers: Workers) -> None:
        super().__init__(unnested(callbacks))
        self._workers, self._shared = workers, for_every_worker(callbacks) if workers.size > 1 else []

    def _on_step(self) -> bool:
        # The copies of a callback must act alike, so they go on even if only one worker has been asked to stop.
        for one in self._shared if self.has_asked else self.callbacks:
            # The other workers wait for SB3's own, and an evaluation may take long.
            with nullcontext() if one in self._shared else self._workers.expecting_progress(None):
                self.has_asked |= not one.on_step()
        return True


def unnested(callbacks: Sequence[BaseCallback]) -> list[BaseCallback]:
    return [
        inner
        for one in callbacks
        for inner in (unnested(one.callbacks) if type(one) is CallbackList else [one])
    ]


def for_every_worker(callbacks: Sequence[BaseCallback]) -> list[BaseCallback]:
    """Those of the user's own, which may change what is learnt. SB3's only watch, save and stop."""

    def is_the_users(one: BaseCallback) -> bool:
        if type(one) is EveryNTimesteps:
            return bool(one.callback and for_every_worker([one.callback]))
        return type(one) is ConvertCallback or not _is_of_sb3(one)

    return [one for one in unnested(callbacks) if is_the_users(one)]


def _is_of_sb3(callback: BaseCallback) -> bool:
    return type(callback).__module__.startswith(("stable_baselines3.", "sb3_contrib."))


def as_callbacks(given: MaybeCallback) -> list[BaseCallback]:
    listed: list[Any] = [] if given is None else as_list(given)
    for one in listed:
        if isinstance(one, type) or not (isinstance(one, BaseCallback) or callable(one)):
            raise InputError(
                f"callback must be an instance of an SB3 callback, or a list of them, not {quote(one)}"
            )
    return [one if isinstance(one, BaseCallback) else ConvertCallback(one) for one in listed]


def callback_digests(callbacks: Sequence[BaseCallback]) -> Iterator[str]:
    """A hash of each of the user's own.

    It covers a callback's code and numbers. The text that it holds is left out, as that names each run's files.
    """
    for one in unnested(callbacks):
        if type(one) is ConvertCallback:
            yield code_hash(one.callback)
        elif not _is_of_sb3(one):
            own = vars(one).keys() - vars(ConvertCallback(None)).keys()
            numbers = {name: value for name in own if isinstance(value := vars(one)[name], int | float)}
            yield digest_of([code_hash(type(one)), numbers])
