"""The file in which an evaluation keeps its games, so that it can go on after a stop.

The first line is JSON that says which evaluation it is. Each later line is an entry: the rows of a finished part,
or the latest moves of an unfinished one. An entry is JSON too, compressed under a checksum and written in Base64.
Lines are only ever added, so a kill can tear only the last.
"""

import base64
import hashlib
import json
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from sellsword.agents.neural import NetworkAgent, NeuralAgent
from sellsword.agents.protocol import Agent, identity_of
from sellsword.kernel.fingerprint import Fingerprint
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, check_format, quote
from sellsword.support.files import PathLike, as_path, check_replaceable
from sellsword_training.evaluation.games import SoFar
from sellsword_training.evaluation.match import Match
from sellsword_training.evaluation.rows import Packed

FORMAT = 1

_KIND = "kept games"
_OPENING = rb'(\xef\xbb\xbf)?\{"kind": "kept games", '
_ADVICE = "To start afresh, delete it or choose another name"


class Journal:
    """What has been played of each part, by the part's number. Without a file, it is only in memory."""

    def __init__(self, file: BinaryIO | None = None) -> None:
        self.file = file
        self.finished: dict[int, Packed] = {}
        self.unfinished: dict[int, SoFar] = {}
        self._writing = threading.Lock()

    def keep_rows(self, part: int, rows: Packed) -> None:
        self.finished[part] = rows
        self.unfinished.pop(part, None)
        if self.file:
            self._write(self.file, {"part": part, "rows": rows.rows()})

    def keep_moves(self, part: int, so_far: SoFar) -> None:
        known = self._known_moves(part, len(so_far.actions))
        latest = [now[len(then) :] for now, then in zip(so_far.actions, known, strict=True)]
        self.unfinished[part] = so_far
        if self.file:
            self._write(self.file, {"part": part, **so_far._replace(actions=latest)._asdict()})

    def read(self, file: BinaryIO, path: PathLike) -> None:
        """Take in the entries. A torn last one is cut off, so that the next starts on a line of its own."""
        for number, line in enumerate(iter(file.readline, b""), start=2):
            if (entry := _decoded(line)) is not None:
                self._take_in(**entry)
            elif not file.read(1):
                file.truncate(file.tell() - len(line))
            else:
                raise InputError(f"{path} is damaged at line {number}. Delete the lines from there on")

    def _take_in(self, part: int, **entry: Any) -> None:
        if "rows" in entry:
            self.finished[part] = Packed.of(entry["rows"])
            self.unfinished.pop(part, None)
        else:
            latest = SoFar(**entry)
            known = self._known_moves(part, len(latest.actions))
            actions = [then + since for then, since in zip(known, latest.actions, strict=True)]
            self.unfinished[part] = latest._replace(actions=actions)

    def _known_moves(self, part: int, tables: int) -> list[list[str]]:
        return self.unfinished[part].actions if part in self.unfinished else [[]] * tables

    def _write(self, file: BinaryIO, entry: dict[str, Any]) -> None:
        text = json.dumps(entry, default=lambda number: number.item())  # A game's result may hold NumPy's.
        line = base64.b64encode(zlib.compress(text.encode())) + b"\n"
        with self._writing:
            file.write(line)
            file.flush()


def _decoded(line: bytes) -> dict[str, Any] | None:
    with suppress(ValueError, zlib.error):
        return dict(json.loads(zlib.decompress(base64.b64decode(line)))) if line.endswith(b"\n") else None
    return None


def has_games(path: PathLike | None) -> bool:
    """Whether an evaluation that is to keep its games there goes on from an earlier one."""
    return path is not None and as_path(path).is_file() and as_path(path).stat().st_size > 0


@contextmanager
def open_journal(path: PathLike | None, matches: Sequence[Match]) -> Iterator[Journal]:
    """A new file, or one that these very matches left. Any other is refused, and stays as it is."""
    if path is None:
        yield Journal()
        return
    check_replaceable(path, "a file of kept games", _OPENING)
    heading = _heading(matches)
    first_line = json.dumps(heading).encode() + b"\n"
    with _locked(as_path(path).resolve()) as place, place.open("a+b") as file:
        journal = Journal(file)
        file.seek(0)
        if (kept := file.readline()) != first_line and first_line.startswith(kept):  # It is empty, or torn.
            file.write(first_line[len(kept) :])
            file.flush()
        else:
            _check_same(kept, heading, path)
            journal.read(file, path)
        yield journal


@contextmanager
def _locked(place: Path) -> Iterator[Path]:
    """The system frees the lock when its process dies."""
    import filelock

    place.parent.mkdir(parents=True, exist_ok=True)
    lock_file = place.with_name(f".{_digest(place.name)}.lock")
    lock = filelock.FileLock(lock_file)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"another evaluation is using {place}: wait for it, or choose another name"
        ) from None
    try:
        yield place
    finally:
        lock.release()
        with suppress(OSError):
            lock_file.unlink()


def _heading(matches: Sequence[Match]) -> dict[str, Any]:
    """All that the games depend on. A tournament has thousands of matches, so each fact stands once."""
    agents = {id(agent): agent for match in matches for agent in (match.agent, *match.others)}
    marks = {number: _mark_of(agent) for number, agent in agents.items()}
    settings = [
        {
            "game": match.spec.id,
            "rules": _rules_of(match.spec),
            "positions": match.positions and match.positions.sha256,
            "seed": match.seed,
            **{f"option {name}": value for name, value in match.options.plain().items()},
            "games": match.size,
            "records": match.records and str(match.records.resolve()),
            "seating": [marks[id(agent)] for agent in (match.agent, *match.others)],
        }
        for match in matches
    ]
    facts: dict[str, dict[str, None]] = {}
    for name, value in (fact for setting in settings for fact in setting.items() if fact[0] != "seating"):
        facts.setdefault(name, {})[str(value)] = None
    return {
        "kind": _KIND,
        "format": FORMAT,
        "facts": {name: ", ".join(values) for name, values in facts.items()},
        "agents": {marks[number]: identity_of(agent)["name"] for number, agent in agents.items()},
        "digest": _digest(settings),
    }


def _mark_of(agent: Agent) -> str:
    """A network is known by its weights, so its path may be spelt anew."""
    if isinstance(agent, NeuralAgent) and agent.sha256:
        return _digest([agent.sha256, agent.greedy])
    weights = Fingerprint(agent.network).digest if isinstance(agent, NetworkAgent) else None
    return _digest([identity_of(agent), weights])


def _rules_of(spec: GameSpec) -> str | None:
    """A built-in game's version never changes. A user's may be edited, and its table is marked with its code."""
    return None if spec.module.partition(".")[0] == "sellsword" else _digest(spec.dtype.names)


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]


def _check_same(line: bytes, heading: dict[str, Any], path: PathLike) -> None:
    try:
        kept = json.loads(line)
    except ValueError:
        raise InputError(f"{path} is damaged at line 1. {_ADVICE}") from None
    check_format(kept, str(path), FORMAT)
    if kept.get("digest") != heading["digest"]:
        difference = next(_differences(kept, heading), "the agents sat otherwise, or others played too")
        raise InputError(f"{path} keeps the games of another evaluation: {difference}. {_ADVICE}")


def _differences(kept: dict[str, Any], heading: dict[str, Any]) -> Iterator[str]:
    facts, agents = kept.get("facts", {}), kept.get("agents", {})
    for name, now in heading["facts"].items():
        if (then := facts.get(name)) != now:
            is_hash = name in ("rules", "positions")
            yield f"the {name} differ" if is_hash else f"it has {name} = {then}, not {now}"
    for mark, name in heading["agents"].items():
        if mark not in agents and name in agents.values():
            yield f"agent {quote(name)} has changed since, or plays another way (greedy or sampled)"
        elif mark not in agents:
            yield f"they were played by {', '.join(map(quote, agents.values()))}, and not by {quote(name)}"
