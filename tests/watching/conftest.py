import io

import pytest

from sellsword_training.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `sellsword` in an empty folder, with lines to type. Returns its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "1000")

    def run(words, *typed):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        status = main(words.split())
        return status, "".join(capsys.readouterr())

    return run
