"""What a `Collector` can play by: a function that gives logits and values, or any agent."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from sellsword.agents.adapted import is_agent_object
from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import AgentLike, load_agent
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote
from sellsword_training.collection.decisions import Columns

PolicyLike = Callable[..., tuple[Any, Any]] | AgentLike


class LogitsPolicy:
    """Gives the logits and values for some rows of decisions, by a policy's function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, rows: Columns) -> tuple[Array, Array]:
        history = [rows["history"].astype(np.int64)] if rows["history"].size else []
        secrets = {"secrets": rows["secrets"]} if rows["secrets"].size else {}
        outputs = self._function(rows["observations"], rows["masks"], *history, **secrets)
        if not isinstance(outputs, tuple | list) or len(outputs) != 2:
            raise InputError(f"a policy must return (logits, values), not {quote(outputs)}")
        count, logits = len(rows["masks"]), _as_floats(outputs[0])
        values = np.zeros(count, np.float32) if outputs[1] is None else _as_floats(outputs[1])
        if logits.shape != rows["masks"].shape or values.shape not in ((count,), (count, 1)):
            raise InputError(
                f"for {count} observations, a policy must return logits of shape {rows['masks'].shape} and "
                f"values of shape ({count},) or None, not {logits.shape} and {values.shape}"
            )
        if not np.isfinite(values).all():
            raise InputError("the policy returned NaN or infinite values")
        return logits, values.reshape(count)


def _as_floats(output: Any) -> Array:
    """A torch tensor may have a gradient, or be on a GPU."""
    plain = output.detach().float().cpu() if hasattr(output, "detach") else output
    return np.ascontiguousarray(plain, np.float32)


def policy_or_agent(policy: PolicyLike, spec: GameSpec, history: int) -> LogitsPolicy | BaseAgent:
    """An agent comes back as such only if it has no logits to give."""
    if callable(policy) and _gives_logits(policy, history):
        return LogitsPolicy(policy)
    agent = load_agent(policy, spec)
    function = agent.logits_function(history)
    return LogitsPolicy(function) if function else agent


def _gives_logits(function: Callable[..., Any], history: int) -> bool:
    """An agent can be a function too: `f(observations, masks, rng) -> actions`."""
    if is_agent_object(function):
        return False
    parameters = inspect.signature(function).parameters.values()
    placed = [one for one in parameters if one.kind <= one.VAR_POSITIONAL]
    needed = [one.name for one in placed if one.default is one.empty and one.kind != one.VAR_POSITIONAL]
    if [one.name for one in placed[2:3]] == ["rng"]:
        return False
    if history and len(placed) == len(needed) == 2:
        raise InputError("this collector has a history, so it calls policy(observations, masks, history)")
    if needed[2:] == ["history"] and not history:
        raise InputError("the policy takes a history: make the collector with history=K")
    return len(needed) != 3 or needed[2] == "secrets" or history > 0
