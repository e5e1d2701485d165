"""Training and evaluation. Each name is imported on first use, so only training needs torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sellsword_training.extras import needing_extra

if TYPE_CHECKING:
    from sellsword_training.evaluation.match import evaluate
    from sellsword_training.evaluation.report import report
    from sellsword_training.evaluation.suite import score_suite
    from sellsword_training.evaluation.tournament import tournament
    from sellsword_training.ppo.exploit import exploit
    from sellsword_training.ppo.import_sb3 import import_sb3
    from sellsword_training.ppo.sweeps import sweep
    from sellsword_training.ppo.training import train
    from sellsword_training.ppo.vec_env import SB3VecEnv
    from sellsword_training.watching.replay import replay

__all__ = [
    "SB3VecEnv",
    "evaluate",
    "exploit",
    "import_sb3",
    "replay",
    "report",
    "score_suite",
    "sweep",
    "tournament",
    "train",
]

_HOMES = {
    "evaluate": "evaluation.match",
    "exploit": "ppo.exploit",
    "import_sb3": "ppo.import_sb3",
    "replay": "watching.replay",
    "report": "evaluation.report",
    "score_suite": "evaluation.suite",
    "sweep": "ppo.sweeps",
    "tournament": "evaluation.tournament",
    "train": "ppo.training",
    "SB3VecEnv": "ppo.vec_env",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needing_extra("train", name):
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
