import numba
import numpy as np

from sellsword.kernel import report, rule
from sellsword.kernel.reports import reports_of


@rule
def double(row):
    report("before", row, row[0])
    row[0] *= 2
    report("done")


def test_a_report_holds_the_facts_as_they_were():
    row = np.array([3, 5], np.int16)
    assert reports_of(double, row) == [("before", [3, 5], 3), ("done",)]
    assert row.tolist() == [6, 5]


def test_compiled_rules_report_nothing():
    row = np.array([3, 5], np.int16)
    assert reports_of(numba.njit(lambda row: double(row)), row) == []
    assert row.tolist() == [6, 5]
