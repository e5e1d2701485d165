"""How files of kept games of format 1 knew an agent. It is needed to open those, and for nothing else."""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sellsword.agents.adapted import original_of
from sellsword.agents.base import BaseAgent
from sellsword.agents.pool import PoolAgent
from sellsword.agents.text.agent import TextAgent
from sellsword.support.hashing import digest_of, sha256_of_text, source_hash
from sellsword.support.importing import is_ours

# For a subclass that inherits its prompt, format 1 hashed the file that TextAgent was in then.
_TEXT_AGENT_SOURCE = "4e3abf0c7b388b137d73c011c1dd9d0f62a569c70a37926a4bb231bcbbb28d7c"


def digest_in_format_1(agent: BaseAgent) -> str:
    who, network = agent.identity(), agent.critic() or agent.as_network()
    if isinstance(agent, PoolAgent):
        return digest_of([[*map(digest_in_format_1, agent.members)], agent.shares])
    if network and network is not agent:
        return digest_of([digest_in_format_1(network), agent.name.removeprefix(network.name)])
    if network and not who.sha256:
        observations = np.random.default_rng(0).random((8, network.spec.layout.size), np.float32)
        return digest_of([[*map(_text_of, network.forward(observations))], who.greedy])
    if agent.built_in:
        return who.digest
    settings = _arguments_of(original_of(agent))
    if isinstance(agent, TextAgent):
        settings |= {f"complete.{name}": value for name, value in _arguments_of(agent.complete).items()}
        settings |= {"retries": agent.retries, "on_failure": agent.on_failure, "concurrency": None}
        if type(agent) is not TextAgent and type(agent).messages is TextAgent.messages:
            inherited = sha256_of_text(f"{_TEXT_AGENT_SOURCE}{source_hash(agent.messages)}")
            who = replace(
                who, source_sha256=sha256_of_text(f"{source_hash(agent.complete) or ''}{inherited}")
            )
    plain = int, float, str, np.generic, np.ndarray
    return digest_of(
        [who.plain(), {key: _text_of(one) for key, one in settings.items() if isinstance(one, plain)}]
    )


def _text_of(value: object) -> str:
    return repr(np.asarray(value).tolist())


def _arguments_of(own: Any) -> dict[str, Any]:
    if isinstance(own, partial):
        return {**_arguments_of(own.func), **{str(n): one for n, one in enumerate(own.args)}, **own.keywords}
    if inspect.isfunction(own):
        return {name: parameter.default for name, parameter in inspect.signature(own).parameters.items()}
    own = own.__self__ if inspect.ismethod(own) else own
    names = () if is_ours(type(own).__module__) else inspect.signature(type(own).__init__).parameters
    return {name: getattr(own, name, None) for name in names}
