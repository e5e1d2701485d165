"""Condottiere and Samurai Spirit as reinforcement-learning environments."""

from sellsword import testing
from sellsword.adapters.registration import env, register_game
from sellsword.agents.loading import load_agent
from sellsword.agents.protocol import Agent
from sellsword.games import condottiere, samurai_spirit
from sellsword.kernel.batch import Batch
from sellsword.kernel.checks import InputError
from sellsword.kernel.game import GameSpec
from sellsword.kernel.starts import from_position, from_record, new_game
from sellsword.kernel.state import IllegalActionError, State, Turn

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
