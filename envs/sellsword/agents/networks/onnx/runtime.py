"""An ONNX file's graph, checked and run. The libraries of the `onnx` extra are imported here, on first use."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote

_ONLY_FATAL_ERRORS = 4  # The others are raised, and need no line in a log as well.


class MissingRuntimeError(InputError, ImportError):
    """The base install leaves out what ONNX files need."""


class Input(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]  # None where any length will do.


def libraries() -> tuple[Any, Any]:
    """The modules `onnx` and `onnxruntime`."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnx
        import onnxruntime
    except ModuleNotFoundError as error:
        remedy = 'install Sellsword again with it, as in: pip install ".[onnx]"'
        raise MissingRuntimeError(f"an ONNX file needs the onnx extra, sellsword[onnx]: {remedy}") from error
    return onnx, onnxruntime


class Graph:
    """It runs on one thread, and several threads can run it at once. `what` names it in errors."""

    def __init__(self, content: bytes, what: str) -> None:
        onnx, runtime = libraries()
        self.content, self.what = content, what
        model = _checked_model(content, what)
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_ERRORS
        try:
            self._session = runtime.InferenceSession(
                content, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's errors share no base of their own.
            raise InputError(
                f"{what} is cut short, or is no graph that can be run ({_brief(error)})"
            ) from error
        self.metadata: dict[str, str] = {entry.key: entry.value for entry in model.metadata_props}
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]
        types = {declared.name: declared.type.tensor_type.elem_type for declared in model.graph.input}
        self.inputs = [
            Input(
                given.name,
                onnx.helper.tensor_dtype_to_np_dtype(types[given.name] or onnx.TensorProto.STRING),
                tuple(length if isinstance(length, int) and length > 0 else None for length in given.shape),
            )
            for given in self._session.get_inputs()
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.content, self.what)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def run(self, outputs: list[str], inputs: Mapping[str, Array]) -> list[Any]:
        try:
            results: list[Any] = self._session.run(outputs, inputs)
        except Exception as error:
            shapes = ", ".join(f"{name} {values.shape}" for name, values in inputs.items())
            raise InputError(f"{self.what} fails on {shapes}: {_brief(error)}") from error
        return results


def _checked_model(content: bytes, what: str) -> Any:
    """ONNX Runtime would open the files that a graph names, so this comes first."""
    onnx, _ = libraries()
    try:
        model = onnx.load_model_from_string(content)
    except Exception as error:
        raise InputError(f"{what} is cut short, damaged or no ONNX file ({_brief(error)})") from error
    for tensor in _tensors(model):
        if tensor.external_data or tensor.data_location == onnx.TensorProto.EXTERNAL:
            raise InputError(
                f"{what} keeps {quote(tensor.name)} in another file, which is never read. Save it as one file: "
                "in torch.onnx.export, pass external_data=False"
            )
        try:
            values = onnx.numpy_helper.to_array(tensor)
        except Exception as error:
            raise InputError(f"{what}: {quote(tensor.name)} is damaged ({_brief(error)})") from error
        if (values != values).any():  # Unlike `isnan`, this takes every type. Masking needs infinities.
            raise InputError(f"{what}: {quote(tensor.name)} holds NaN")
    return model


def _tensors(message: Any) -> Iterator[Any]:
    """All that are anywhere in it: in weights, attributes, sparse tensors, subgraphs and functions."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(part)


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[-300:]
