import errno
import os
import signal
import time

import pytest

from sellsword import InputError, load_agent
from sellsword_training import train
from sellsword_training.run_folder import read_log
from tests.helpers import EVERY_PART, TINY, as_flags, start_python

SETTINGS = {
    **TINY,
    **EVERY_PART,
    "total_steps": 30_720,
    "snapshot_every": 4096,
    "eval_games": 0,
    "save_seconds": 0,
}


def weights(folder):
    network = load_agent(folder).network
    return [
        array.tobytes()
        for layer in (network.encoder.layer, *network.trunk, *network.blocks, *network.policy, *network.value)
        for array in layer
    ]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != ".lock"}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return weights(
        train("condottiere-quick", tmp_path_factory.mktemp("unbroken"), quiet=True, **SETTINGS).folder
    )


def start_run(folder, *flags, updates):
    """The real command, once its log shows so many updates."""
    words = ["train", "condottiere-quick", "--out", folder, *as_flags(SETTINGS), *flags]
    process = start_python("-m", "sellsword_training.cli", *words)
    while not ((folder / "progress.csv").exists() and len(read_log(folder)) >= updates):
        assert process.poll() is None, process.communicate()
        time.sleep(0.003)
    return process


def test_ctrl_c_saves_says_how_to_resume_and_the_run_ends_with_the_same_weights(unbroken, tmp_path):
    process = start_run(tmp_path, updates=20)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode == 130
    assert f"sellsword train {tmp_path} --resume" in said and "Traceback" not in said
    assert weights(train(tmp_path, resume=True, quiet=True).folder) == unbroken


def test_after_kills_at_any_moment_the_run_ends_with_the_same_weights(unbroken, tmp_path):
    for updates, flags in ((1, []), (17, ["--resume"]), (50, ["--resume"])):
        process = start_run(tmp_path, *flags, updates=updates)
        process.kill()
        process.communicate()
        assert weights(tmp_path) != unbroken
    assert weights(train(tmp_path, resume=True, quiet=True).folder) == unbroken
    assert [row["steps"] for row in read_log(tmp_path)] == list(range(256, 30_721, 256))


def test_two_runs_cannot_share_a_folder(tmp_path):
    process = start_run(tmp_path, "--set", "total_steps=1e9", updates=1)
    try:
        with pytest.raises(InputError, match="another run is using"):
            train(tmp_path, resume=True)
    finally:
        process.kill()
        process.communicate()


# The first writes are the config, the state, the agent and the log. Later ones include a snapshot.
@pytest.mark.parametrize("writes", [0, 1, 2, 3, 49, 50, 51])
def test_a_full_disk_at_any_write_leaves_the_last_save_whole(name, writes, tmp_path, monkeypatch):
    settings = {**SETTINGS, "total_steps": 5120, "final_eval_games": 0, "opponent_share": 0.5}
    expected = weights(train(f"{name}-quick", tmp_path / "unbroken", quiet=True, **settings).folder)
    allowance = iter(range(writes))

    def fill_up(descriptor):
        if next(allowance, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(os, "fsync", fill_up)
        train(f"{name}-quick", tmp_path / "run", quiet=True, **settings)
    assert not list(tmp_path.rglob("*.partial"))
    assert (
        weights(train(f"{name}-quick", tmp_path / "run", resume=True, quiet=True, **settings).folder)
        == expected
    )


def test_a_run_folder_is_never_overwritten_or_bent(tmp_path):
    run = train("condottiere-quick", tmp_path / "run", quiet=True, **TINY).folder
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    for call, complaint in [
        (lambda: train("condottiere-quick", run), "already holds a run"),
        (lambda: train("condottiere-quick", tmp_path), "holds other files"),
        (lambda: train("condottiere-quick", tmp_path / "new", resume=True), "no run to resume"),
        (lambda: train("samurai_spirit-quick", run, resume=True), "is a run of condottiere"),
        (lambda: train(run, resume=True, seed=1), "started with seed = 0"),
    ]:
        with pytest.raises(InputError, match=complaint):
            call()
    assert contents(tmp_path) == before
    assert train(run, resume=True, quiet=True, total_steps=4096).steps == 4096


def test_an_edit_to_the_recipe_file_is_not_silently_ignored_on_resuming(tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text('game = "condottiere"\ntotal_steps = 512')
    small = {key: value for key, value in TINY.items() if key != "total_steps"}
    train(recipe, tmp_path / "run", quiet=True, **small)
    recipe.write_text('game = "condottiere"\ntotal_steps = 1024')
    with pytest.warns(UserWarning, match="its own settings, not the recipe's: total_steps = 512"):
        assert train(recipe, tmp_path / "run", resume=True, quiet=True, **small).steps == 512


def test_a_damaged_state_never_reaches_compiled_code(tmp_path):
    train("condottiere-quick", tmp_path, quiet=True, **TINY)
    state = bytearray((tmp_path / "state.safetensors").read_bytes())
    state[-50] ^= 0x7F
    (tmp_path / "state.safetensors").write_bytes(state)
    with pytest.raises(InputError, match="checksum"):
        train(tmp_path, resume=True)


def test_a_run_without_its_state_is_not_started_over(tmp_path):
    train("condottiere-quick", tmp_path, quiet=True, **TINY)
    (tmp_path / "state.safetensors").unlink()
    before = contents(tmp_path)
    with pytest.raises(InputError, match="can't be resumed"):
        train(tmp_path, resume=True)
    assert contents(tmp_path) == before


def test_resuming_drops_stale_results_and_notices_a_swapped_opponent(name, checkpoint, tmp_path):
    run = train(f"{name}-quick", tmp_path / "run", quiet=True, opponents=checkpoint, opponent_share=1, **TINY)
    train(run.folder, resume=True, quiet=True, total_steps=2304, final_eval_games=0)
    assert not list(run.folder.glob("eval-*"))
    checkpoint.write_bytes(run.checkpoint.read_bytes())
    with pytest.raises(InputError, match="not the checkpoint that it was"):
        train(run.folder, resume=True, total_steps=4096)


@pytest.mark.parametrize("samurai", [None, ("kyuzo", "kanbei", "daisuke", "gorobei")])
def test_a_run_goes_on_whatever_form_its_options_and_its_path_were_given_in(samurai, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    train("samurai_spirit-quick", "~/run", quiet=True, samurai=samurai, **TINY)
    assert train("~/run", resume=True, quiet=True, total_steps=2304, samurai=samurai).steps == 2304
    assert train("~/run", resume=True, quiet=True, total_steps=2560).steps == 2560
