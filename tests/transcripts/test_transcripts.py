import pytest

from tests.helpers import run_python
from tests.transcripts.transcribe import CASES, stored, transcribe


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_stored_game(case):
    assert transcribe(case) == stored(case)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_another_process_plays_the_same_game_without_compilation(case):
    code = f"from tests.transcripts.transcribe import transcribe; print(transcribe({case!r}))"
    assert (
        run_python("-W", "error::RuntimeWarning", "-c", code, NUMBA_DISABLE_JIT="1") == stored(case).strip()
    )
