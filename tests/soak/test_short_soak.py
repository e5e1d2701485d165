import numpy as np
import pytest

from tests.helpers import played, run_python
from tests.soak.run import GAMES


@pytest.mark.slow
def test_a_short_soak_finds_no_fault(name):
    report = run_python("-m", "tests.soak.run", "--games", 20_000, name, NUMBA_BOUNDSCHECK="1")
    assert f"{name}: 20,000 games" in report


def test_the_soak_notices_a_lost_card(name):
    is_whole, table, tally = GAMES[name][0], played(name, 10)._tables[0], np.zeros(128, np.int64)
    assert is_whole(table, tally)
    table["draw_pile" if name == "condottiere" else "raiders"][-1] -= 1
    assert not is_whole(table, tally)
