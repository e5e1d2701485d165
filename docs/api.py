"""The API reference, as Markdown, from the source's signatures and docstrings."""

import ast
import importlib
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from sellsword.support.importing import is_ours

# Each page's modules. One without `__all__` gives the names that are listed, or else all its public functions.
PAGES: dict[str, dict[str, tuple[str, ...]]] = {
    "api_sellsword": {"sellsword": (), "sellsword.testing": ()},
    "api_training": {"sellsword_training": ()},
    "api_kernel": {
        "sellsword.kernel": (),
        "sellsword.kernel.piles": (),
        "sellsword.kernel.canvas": ("Canvas", "Area"),
    },
}
# Members that only Sellsword's own code calls.
INTERNAL = {
    "Batch": "begin_step refuse_illegal run settle show table_bytes turns",
    "BaseAgent": "added_rewards answer as_network critic expected_return for_game for_new_game has_memory "
    "identity logits_function parts with_each_part",
    "Collector": "load_league load_state_dict state_dict",
    "GameSpec": "as_seen blank check_version compiled drawing dtype fields moves others position_format reference",
    "Grid": "fill tolist",
    "Options": "spread",
    "Pool": "bare code file has_the_form_of load parts pinned short with_each_part without_paths",
    "Row": "fill item nonzero sum tolist",
    "SeatTokens": "check pieces",
    "State": "at_each_report catch_up deal opening refusal reports_of reports_of_deal unfold",
    "Turn": "as_batch",
    "Turns": "parts resampled run",
    "SelfPlayBase": "collect_rollouts load_state_dict state_dict",
    "*": "parse setting tables",
}
TYPES = (
    "In the signatures, `Array` is a NumPy array, `AgentLike` is [an agent in any form](agents.md#names), "
    "and `Others` is one agent or a list of them."
)


class MissingDocstringError(Exception):
    pass


def page(modules: dict[str, tuple[str, ...]]) -> str:
    parts = [
        f"# API: `{next(iter(modules))}`\n\n`python -m docs.generate` writes this page from the docstrings. {TYPES}"
    ]
    for name, listed in modules.items():
        module = importlib.import_module(name)
        parts.append(f"## `{name}`\n\n{docstring(module, name)}")
        functions = (key for key, one in vars(module).items() if getattr(one, "__module__", "") == name)
        for key in sorted(listed or getattr(module, "__all__", functions), key=str.lower):
            if not inspect.ismodule(value := getattr(module, key)):
                parts += entry(module, key, value)
    return "\n\n".join(parts) + "\n"


def entry(module: Any, name: str, value: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if inspect.isfunction(value):
        yield code(signature(value))
        yield docstring(value, name)
    elif inspect.isclass(value) and is_ours(value.__module__):
        yield from class_entry(name, value)
    else:
        yield constant(module, name)


def class_entry(name: str, kind: type) -> Iterator[str]:
    ours = [base for base in kind.__mro__ if is_ours(base.__module__)]
    fields = [line for base in reversed(ours) for line in field_lines(base)]
    makers = [vars(base).get("__init__") for base in ours]
    maker = next(
        (one for one in makers if inspect.isfunction(one) and "<" not in one.__code__.co_filename), None
    )
    if maker and is_ours(maker.__module__):
        yield code(signature(maker, name))
    yield docstring(kind, name, vars(kind).get("__doc__"))
    if fields and not maker:
        yield code("\n".join(dict.fromkeys(fields)))
    hidden = " ".join(INTERNAL.get(key, "") for key in ("*", *(base.__name__ for base in ours))).split()
    members = {key: one for base in reversed(ours) for key, one in vars(base).items() if key[0] != "_"}
    for key, member in sorted(members.items()):
        is_attribute = isinstance(member, property | cached_property)
        function = (
            getattr(member, "fget", None)
            or getattr(member, "func", None)
            or getattr(member, "__func__", member)
        )
        if inspect.isfunction(function) and is_ours(function.__module__) and key not in hidden:
            if not function.__doc__ and any(hasattr(base, key) for base in kind.__mro__ if base not in ours):
                continue  # Another library's interface, whose manual describes it.
            yield f"#### `{name}.{key}`"
            yield from [] if is_attribute else [code(signature(function))]
            yield docstring(getattr(kind, key), f"{name}.{key}", function.__doc__)


def docstring(value: Any, name: str, own: str | None = None) -> str:
    text = inspect.cleandoc(own) if own else None if inspect.isclass(value) else inspect.getdoc(value)
    if not text or text.startswith(f"{name}("):  # Python makes one up for a dataclass or a named tuple.
        raise MissingDocstringError(f"{name} has no docstring")
    # `help` lists the settings and the options there, and the manual has pages for them.
    return re.split(r"\n\n(?:The game's options may be given too|The options of )", text)[0]


def signature(function: Any, name: str = "") -> str:
    node: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    node.args.args = [one for one in node.args.args if one.arg not in ("self", "cls")]
    returns = f" -> {ast.unparse(node.returns)}" if node.returns and not name else ""
    arguments = re.split(r", (?=\*\*?\w*[:,]|\w+: )", ast.unparse(node.args))
    spaced = [one.replace("=", " = ", 1) for one in arguments]
    if len(line := f"{name or node.name}({', '.join(spaced)}){returns}") <= 80:
        return line
    return f"{name or node.name}(\n" + "".join(f"    {one},\n" for one in spaced) + f"){returns}"


def field_lines(kind: type) -> Iterator[str]:
    """Each field that the class declares, with the comment beside it."""
    # A class may give its package as its module.
    modules = [module for name, module in sys.modules.items() if name.startswith(kind.__module__)]
    found = ((module, node) for module in modules for node in parsed(module).body)
    module, node = next(pair for pair in found if getattr(pair[1], "name", "") == kind.__name__)
    lines = inspect.getsource(module).splitlines()
    for field in node.body:
        if isinstance(field, ast.AnnAssign) and (name := ast.unparse(field.target))[0] != "_":
            comments = [
                lines[field.lineno - 2].strip(),
                *lines[(field.end_lineno or 0) - 1].partition("  #")[1:],
            ]
            yield from comments[:1] if comments[0].startswith("#") else []
            yield f"{name}: {ast.unparse(field.annotation)}{''.join(comments[1:])}"


def constant(module: Any, name: str) -> str:
    """The string that follows its assignment, in the module or in the one that it is imported from."""
    body = parsed(module).body
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.ImportFrom) and name in (one.name for one in node.names):
            return constant(importlib.import_module(node.module or ""), name)
        is_it = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name
        if is_it and isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant):
            return str(following.value.value)
    raise MissingDocstringError(f"{name} has no docstring")


@cache
def parsed(module: Any) -> ast.Module:
    return ast.parse(inspect.getsource(module))


def code(text: str) -> str:
    return f"```py\n{text}\n```"
