"""Saying which extra to install, when a part of Sellsword needs one."""

from collections.abc import Iterator
from contextlib import contextmanager

_EXTRAS = {
    "ray": ("ray",),
    "tables": ("pandas",),
    "train": (
        "cloudpickle",
        "matplotlib",
        "onnx",
        "onnxruntime",
        "onnxscript",
        "sb3_contrib",
        "stable_baselines3",
        "tensorboard",
        "tomli_w",
        "torch",
    ),
    "web": ("flask", "werkzeug"),
}


class MissingExtraError(ImportError):
    """Part of Sellsword needs packages that the base install leaves out."""


@contextmanager
def needing_extra(extra: str, needed_by: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _EXTRAS[extra]:
            raise
        remedy = f'install Sellsword again with it, as in: pip install ".[{extra}]"'
        raise MissingExtraError(
            f"{needed_by} needs the {extra} extra, sellsword[{extra}]: {remedy}"
        ) from error
