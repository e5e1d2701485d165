import errno
import os
import shutil

import pytest

from sellsword import InputError
from sellsword_training import train
from sellsword_training.evaluation.results import read_result
from tests.helpers import EVERY_PART, TINY, as_flags
from tests.training import runs
from tests.training.runs import contents, paused, press_ctrl_c, read_log, snapshots_of, weights

SETTINGS = {
    **TINY,
    **EVERY_PART,
    "total_steps": 10_240,
    "snapshot_every": 768,
    "pool_snapshots": 2,
    "eval_games": 0,
    "save_seconds": 0,
}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return weights(
        train("condottiere-quick", tmp_path_factory.mktemp("unbroken"), quiet=True, **SETTINGS).folder
    )


def command(folder, *flags):
    return ["train", "condottiere-quick", "--out", folder, *as_flags(SETTINGS), *flags]


@pytest.mark.slow
def test_ctrl_c_saves_says_how_to_resume_and_the_run_ends_with_the_same_weights(unbroken, tmp_path):
    with paused(20, *command(tmp_path)) as process:
        with pytest.raises(InputError, match="another run is using"):
            train(tmp_path, resume=True)
        said = press_ctrl_c(process)
    assert "Finishing this update" in said
    assert f"saved at 5,120 steps. To go on: sellsword train {tmp_path} --resume" in said
    assert weights(train(tmp_path, resume=True, quiet=True).folder) == unbroken


@pytest.mark.slow
def test_after_kills_the_run_ends_with_the_same_weights_log_and_snapshots(unbroken, tmp_path):
    # The second process saves only as it starts, so it leaves snapshots of a future that is played again.
    for update, flags in ((17, []), (9, ["--resume", "--set", "save_seconds=1e6"])):
        with paused(update, *command(tmp_path, *flags)) as process:
            process.kill()
    assert len(snapshots_of(tmp_path)) == 8
    with (tmp_path / "progress.csv").open("a") as log:
        log.write("4352,1.5\n46")  # As if killed while it saved.
    assert weights(train(tmp_path, resume=True, quiet=True).folder) == unbroken
    assert [row["steps"] for row in read_log(tmp_path)] == list(range(256, 10_241, 256))
    assert [file.stem for file in snapshots_of(tmp_path)] == [
        f"step-{n:012d}" for n in range(768, 10_240, 768)
    ]


# The first writes are the config, the manifest, the log, the state and the agent. Later ones include a snapshot.
@pytest.mark.slow
@pytest.mark.parametrize("writes", [0, 1, 2, 3, 4, 11, 12, 13, 14])
def test_a_full_disk_at_any_write_leaves_the_last_save_whole(name, writes, tmp_path, monkeypatch):
    settings = {**SETTINGS, "total_steps": 1536, "final_eval_games": 0, "opponent_share": 0.5}
    expected = weights(train(f"{name}-quick", tmp_path / "unbroken", quiet=True, **settings).folder)
    allowance = iter(range(writes))

    def fill_up(descriptor):
        if next(allowance, None) is None:
            os.ftruncate(descriptor, max(0, os.fstat(descriptor).st_size - 10))
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(os, "fsync", fill_up)
        train(f"{name}-quick", tmp_path / "run", quiet=True, **settings)
    assert not list(tmp_path.rglob("*.partial"))
    assert (
        weights(train(f"{name}-quick", tmp_path / "run", resume=True, quiet=True, **settings).folder)
        == expected
    )
    assert [row["steps"] for row in read_log(tmp_path / "run")] == list(range(256, 1537, 256))


def test_a_run_folder_is_never_overwritten_or_bent(tmp_path):
    run = train("condottiere-quick", tmp_path / "run", quiet=True, **TINY).folder
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    for call, complaint in [
        (lambda: train("condottiere-quick", run), "already holds a run"),
        (lambda: train("condottiere-quick", tmp_path), "holds other files"),
        (lambda: train("condottiere-quick", tmp_path / "notes.txt" / "run"), "can't write"),
        (lambda: train("condottiere-quick", tmp_path / ("x" * 300)), "can't write"),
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
    with pytest.raises(InputError, match=r"the opponent .* has changed"):
        train(run.folder, resume=True, total_steps=4096)


@pytest.mark.parametrize("samurai", [None, ("kyuzo", "kanbei", "daisuke", "gorobei")])
def test_a_run_goes_on_whatever_form_its_options_and_its_path_were_given_in(samurai, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    train("samurai_spirit-quick", "~/run", quiet=True, samurai=samurai, **TINY)
    assert train("~/run", resume=True, quiet=True, total_steps=2304, samurai=samurai).steps == 2304
    assert train("~/run", resume=True, quiet=True, total_steps=2560).steps == 2560


def test_resuming_leaves_a_users_files_alone_whatever_their_names(name, tmp_path):
    results = len(runs.train(tmp_path, name, final_eval_games=4).evaluations)
    mine = ["eval-1.json", "eval-3.json", "eval-search.json", ".notes.partial"]
    mine += ["snapshots/step-000000001536.safetensors", "snapshots/step-best.safetensors"]
    content = snapshots_of(tmp_path)[0].read_bytes()
    for file in mine:
        (tmp_path / file).write_bytes(content)
    for steps in (2048, 2560):
        run = runs.resume(tmp_path, total_steps=steps)
    assert all((tmp_path / file).read_bytes() == content for file in mine)
    assert len(list(tmp_path.glob("eval-*"))) == 3 + results
    assert read_result(tmp_path / "eval-2.json").agent == run.evaluations[0].agent


def test_a_users_own_config_toml_is_no_run(tmp_path):
    (tmp_path / "config.toml").write_text('game = "condottiere"  # Mine.')
    with pytest.raises(InputError, match="holds other files"):
        train(tmp_path, resume=True)


def test_a_save_does_not_grow_with_the_run(tmp_path):
    def header_bytes():
        return int.from_bytes((tmp_path / "state.safetensors").read_bytes()[:8], "little")

    settings = {"snapshot_every": 64, "pool_snapshots": 1, "opponent_share": 0, "options": {"max_steps": 20}}
    runs.train(tmp_path, total_steps=320, tables=4, **settings)
    header, log = header_bytes(), (tmp_path / "progress.csv").stat().st_size
    os.link(tmp_path / "progress.csv", tmp_path / "same.csv")
    runs.resume(tmp_path, total_steps=1600)
    assert header_bytes() - header < 200
    assert (tmp_path / "same.csv").stat().st_size > 4 * log  # It was appended to, not replaced.


@pytest.mark.parametrize("text", ["steps;seconds", "steps;seconds\n256;0,18\n"])
def test_a_log_that_was_replaced_is_kept_and_does_not_stop_the_run(tmp_path, text):
    runs.train(tmp_path)
    (tmp_path / "progress.csv").write_text(text)
    with pytest.warns(UserWarning, match="a new log begins"):
        runs.resume(tmp_path)
    assert (tmp_path / "progress-2.csv").read_text() == text
    assert read_log(tmp_path)[0]["steps"] == 1280


def test_resuming_needs_only_the_snapshots_in_use_and_notices_a_swapped_one(tmp_path):
    for seed in (0, 1):
        runs.train(tmp_path / str(seed), seed=seed, snapshot_every=256, pool_snapshots=1, opponent_share=0)
    *old, newest = snapshots_of(tmp_path / "0")
    own = newest.read_bytes()
    shutil.copy(snapshots_of(tmp_path / "1")[-1], newest)
    with pytest.raises(InputError, match=f"{newest.name} is not the one"):
        runs.resume(tmp_path / "0")
    newest.write_bytes(own)
    for file in old:
        file.unlink()
    assert runs.resume(tmp_path / "0").steps == 2048
