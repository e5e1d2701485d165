"""Condottiere and Samurai Spirit as reinforcement-learning environments."""

from sellsword import testing
from sellsword.adapters.registration import env, parallel_env, register_game, register_open_spiel
from sellsword.agents.base import Agent, BatchAgent
from sellsword.agents.loading import Pool, load_agent
from sellsword.agents.text.agent import TextAgent
from sellsword.engine.batch import Batch
from sellsword.engine.registry import rules_text
from sellsword.engine.starts import from_position, from_record, new_game
from sellsword.engine.state import IllegalActionError, State, Turn
from sellsword.engine.turns import Turns
from sellsword.games import condottiere, samurai_spirit
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError

__version__ = "0.1.0"

__all__ = [
    "Agent",
    "Batch",
    "BatchAgent",
    "GameSpec",
    "IllegalActionError",
    "InputError",
    "Pool",
    "State",
    "TextAgent",
    "Turn",
    "Turns",
    "env",
    "from_position",
    "from_record",
    "load_agent",
    "new_game",
    "parallel_env",
    "register_game",
    "register_open_spiel",
    "rules_text",
    "testing",
]

register_game(condottiere.SPEC)
register_game(samurai_spirit.SPEC)
