import numpy as np
import pytest

from sellsword import InputError, load_agent
from sellsword.agents.networks import checkpoint as format_
from sellsword.support.tensors import read_tensors, write_tensors
from tests.helpers import GAMES, run_python


def rewrite(path, change):
    tensors, header, _ = read_tensors(path, "checkpoint", 2**30)
    tensors = {name: values.copy() for name, values in tensors.items()}
    change(tensors, header)
    write_tensors(path, tensors, header)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda tensors, header: tensors["trunk.0.weight"].put(5, np.nan), "trunk.0 holds NaN"),
        (lambda tensors, header: tensors["value.0.bias"].put(0, np.inf), "value.0 holds NaN, infinite"),
        (lambda tensors, header: tensors.pop("policy.0.bias"), "policy.0 is missing"),
        (lambda tensors, header: header.update(format=3, novelty=1), "format 3.*upgrade"),
        (lambda tensors, header: header.update(version=1), "-v1"),
        (lambda tensors, header: header["actions"].reverse(), "other observations or actions"),
        (lambda tensors, header: header["architecture"].update(trunk=10**6), "from 0 to 64"),
        (lambda tensors, header: header["architecture"].update(blocks=1), "blocks.0 is missing"),
        (
            lambda tensors, header: header["architecture"].update(seat_pieces=["seated"]),
            "encoder.0 is missing",
        ),
        (
            lambda tensors, header: header["architecture"].update(seat_pieces=["phase"]),
            "no row for each seat",
        ),
    ],
)
def test_a_faulty_checkpoint_is_refused_by_name(checkpoint, change, complaint):
    rewrite(checkpoint, change)
    with pytest.raises(InputError, match=f"agent.safetensors.*{complaint}"):
        load_agent(checkpoint)


def test_a_checkpoint_that_is_cut_short_is_refused(checkpoint):
    checkpoint.write_bytes(checkpoint.read_bytes()[:-10])
    with pytest.raises(InputError, match=r"agent.safetensors is cut short"):
        load_agent(checkpoint)


def test_a_checkpoint_of_another_game_is_refused(name, checkpoint):
    (other,) = set(GAMES) - {name}
    with pytest.raises(InputError, match=f"is for {name}-v0, not {other}-v0"):
        load_agent(checkpoint, game=other)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.safetensors").open("wb") as file:
        file.truncate(format_.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is"):
        load_agent(tmp_path / "huge.safetensors")


def test_an_sb3_zip_is_never_read_but_by_the_import_command(tmp_path):
    (tmp_path / "model.zip").write_bytes(b"PK\x03\x04 and so on")
    with pytest.raises(InputError, match="import-sb3"):
        load_agent(tmp_path / "model.zip")


@pytest.mark.slow
def test_playing_a_checkpoint_needs_no_torch_and_leaves_global_generators_alone(name, checkpoint):
    code = f"""
import random, sys, numpy as np, sellsword
before = random.getstate(), np.random.get_state()[1].tolist()
sellsword.load_agent(sys.argv[1]).act(sellsword.new_game({name!r}, 0).turn(), np.random.default_rng(0))
print("torch" in sys.modules, before == (random.getstate(), np.random.get_state()[1].tolist()))
"""
    assert run_python("-c", code, checkpoint) == "False True"
