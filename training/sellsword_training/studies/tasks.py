"""Which evaluations are of the same task, so that their win rates can stand in one column."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sellsword.agents.players import key_of
from sellsword.support.hashing import digest_of
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.recipes.experiment import RunIdentity


@dataclass(frozen=True)
class Task:
    label: str = field(compare=False)
    table: Hashable  # All that a result says of it.
    code: Hashable = None  # What only a run knows: the hashes of a user's rules and of a user's baseline.

    @classmethod
    def of(cls, result: Evaluation, in_suite: str = "", code: Hashable = None) -> "Task":
        facts = [in_suite, result.game_id, result.options, result.positions and result.positions.sha256]
        label = in_suite or f"{result.setting} {result.line_up}"
        return cls(label, (digest_of(facts), *map(key_of, result.others)), code)


def tasks_of(run: RunIdentity, results: Sequence[Evaluation]) -> Iterator[tuple[Task, Evaluation]]:
    """A run wrote a result for each baseline, in their order. Some may have been deleted since."""
    is_whole = sum(bool(one.others) for one in results) == len(run.baselines)
    baselines = (run.hash_of(name) or name for name in run.baselines.values() if is_whole)
    for result in results:
        baseline = next(baselines, None) if result.others else None
        is_network = all(one.sha256 and not one.source_sha256 for one in result.others)
        yield Task.of(result, code=(run.rules_hash, None if is_network else baseline)), result


def in_common_columns(rows: Sequence[Mapping[Task, Evaluation]]) -> list[dict[Task, Evaluation]]:
    """Where the runs agree on a task's code, a result that can't say is of the same task."""
    codes = defaultdict(set)
    for task in (task for row in rows for task in row if task.code):
        codes[task.table].add(task.code)
    return [
        {task if len(codes[task.table]) > 1 else replace(task, code=None): one for task, one in row.items()}
        for row in rows
    ]
