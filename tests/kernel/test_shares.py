import numba
import numpy as np
import pytest

from sellsword.kernel import write_shares


@numba.njit
def write_compiled(out, counts, whole):
    write_shares(out, counts, whole)


@pytest.mark.parametrize("length", [1, 3, 4, 7, 8, 9, 16, 17])
def test_lanes_write_what_the_plain_loop_does_and_nothing_beyond(length, rng):
    counts, out = rng.integers(0, 6, 20).astype(np.int16), np.full(24, -1, np.float32)
    write_compiled(out[2 : 2 + length], counts, 3)
    expected = np.minimum(counts[:length].astype(np.float32) / np.float32(3), 1)
    assert out.tolist() == [-1, -1, *expected, *[-1] * (22 - length)]
