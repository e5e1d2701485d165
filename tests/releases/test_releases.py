"""The two promises: each release's program gives the output that it gave then, from the files that it stored."""

import json
from pathlib import Path

import pytest

from tests.releases.add import output_of_part

QUICK = ("names", "stored_games", "stored_results", "stored_kept_games")
OUTPUTS = [
    pytest.param(file, marks=() if file.stem in QUICK else pytest.mark.slow)
    for file in sorted(Path(__file__).parent.glob("*/output/*.json"))
]

# By program, the changelog's entries that change its output, each with the new values at their places.
CHANGED = json.loads(Path(__file__).with_name("changed.json").read_text())


def differences(then, now, changed=None, place=""):
    """A mapping may have gained keys, and a number may be rounded otherwise."""
    then = (changed or {}).get(place, then)
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            yield from differences(then[key], now.get(key, "missing"), changed, f"{place}/{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, changed, f"{place}/{number}")
    elif now != (pytest.approx(then, abs=1e-4) if isinstance(then, float) else then):
        yield f"{place} was {then}, and is {now}"


@pytest.mark.parametrize("output", OUTPUTS, ids=lambda file: f"{file.parents[1].name}-{file.stem}")
def test_a_released_program_gives_the_same_output(output):
    now = output_of_part(output.parents[1], output.stem)
    entries = CHANGED.get(f"{output.parents[1].name}/{output.stem}", {}).values()
    changed = {place: value for entry in entries for place, value in entry.items()}
    assert list(differences(json.loads(output.read_text()), now, changed)) == []


def test_a_change_or_a_loss_is_a_difference_and_an_addition_is_none():
    then = {"moves": [1, 2], "rate": 0.5}
    assert not list(differences(then, {"moves": [1, 2], "rate": 0.50001, "new": 1}))
    for now in ({"moves": [1, 3], "rate": 0.5}, {"moves": [1], "rate": 0.5}, {"moves": [1, 2]}):
        assert len(list(differences(then, now))) == 1
    assert list(differences(then, then, {"/moves/1": 3})) == ["/moves/1 was 3, and is 2"]
