"""What the evaluations return. Each is also a JSON file with a `kind` and a `format`."""

from sellsword.support.checks import check_format, choice
from sellsword.support.files import PathLike, read_json
from sellsword_training.evaluation.results.base import FORMAT, GameResult, Rate, Result
from sellsword_training.evaluation.results.comparison import Comparison
from sellsword_training.evaluation.results.evaluation import Evaluation
from sellsword_training.evaluation.results.exploitation import Exploitation
from sellsword_training.evaluation.results.seeds import RunComparison
from sellsword_training.evaluation.results.suite import SuiteScore
from sellsword_training.evaluation.results.tournament import Rating, Tournament

__all__ = [
    "Comparison",
    "Evaluation",
    "Exploitation",
    "Result",
    "RunComparison",
    "SuiteScore",
    "Tournament",
    "read_result",
]

KINDS: dict[str, type[Result]] = {
    "eval": Evaluation,
    "compare": Comparison,
    "tournament": Tournament,
    "exploit": Exploitation,
    "suite": SuiteScore,
    "compare runs": RunComparison,
}

for _kind in (Rate, Rating, Result, GameResult, *KINDS.values()):
    _kind.__module__ = __name__  # This is their public path, which `help` shows and a pickle stores.


def read_result(path: PathLike) -> Result:
    """A result from the JSON that `--json` or its `model_dump_json` gave."""
    data = read_json(path, "result")
    check_format(data, f"result {path}", FORMAT)
    kind = choice(data.get("kind") if isinstance(data, dict) else None, f"kind of result in {path}:", KINDS)
    return KINDS[kind].parse(data, f"result {path}")
