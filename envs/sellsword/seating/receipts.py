"""The results of paid calls, by which games can be played again without paying again."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sellsword.agents.base import Once
from sellsword.support.checks import InputError
from sellsword.support.hashing import digest_of


class Receipt(NamedTuple):
    table: int
    turn: str  # A hash of the table's moves so far.
    request: str | None  # A hash of the call's arguments. None cancels the turn's earlier receipts.
    result: str | int | None


class Receipts:
    """Each `earlier` receipt stands in for one call. Any other call is made, and its receipt goes to `keep`."""

    def __init__(self, earlier: Iterable[Receipt], keep: Callable[[Receipt], None]) -> None:
        self._keep = keep
        self._unused: dict[tuple[int, str], dict[str, list[Any]]] = defaultdict(dict)
        self._turns: dict[int, str] = {}  # The latest of each table.
        self._last_called: dict[int, str] = {}  # The latest of each table that had a new call.
        for table, turn, request, result in earlier:
            if request is None:
                self._unused[table, turn].clear()
            else:
                self._unused[table, turn].setdefault(request, []).append(result)

    def at(self, table: int, moves: list[str]) -> Once:
        turn = self._turns[table] = digest_of(moves)
        unused = self._unused.pop((table, turn), {})

        def once(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **keywords: Any) -> Any:
                request = digest_of(repr((arguments, keywords)))
                if results := unused.get(request):
                    return results.pop(0)
                self._last_called[table] = turn
                result = function(*arguments, **keywords)
                if isinstance(result, str | int | None):
                    self._keep(Receipt(table, turn, request, result))
                return result

            return call

        return once

    def failed(self, table: int, error: Exception) -> None:
        """Cancel a turn's results if they are to blame, or else they would stop the games again at every try.

        They are if they gave no legal move, or if the error came without any new call.
        """
        turn = self._turns[table]
        if isinstance(error, InputError) or self._last_called.get(table) != turn:
            self._keep(Receipt(table, turn, None, None))
