"""Condottiere and Samurai Spirit as reinforcement-learning environments."""

from sellsword import testing
from sellsword.adapters.registration import env, register_game
from sellsword.agents.names import load_agent
from sellsword.agents.protocol import Agent
from sellsword.engine.batch import Batch
from sellsword.engine.state import IllegalActionError, State, from_position, from_record, new_game
from sellsword.engine.turn import Turn
from sellsword.games import condottiere, samurai_spirit
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError

__version__ = "0.1.0"

__all__ = [
    "Agent",
    "Batch",
    "GameSpec",
    "IllegalActionError",
    "InputError",
    "State",
    "Turn",
    "env",
    "from_position",
    "from_record",
    "load_agent",
    "new_game",
    "register_game",
    "testing",
]

register_game(condottiere.SPEC)
register_game(samurai_spirit.SPEC)
