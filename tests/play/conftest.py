import io
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright

from sellsword_training.cli import main
from sellsword_training.play.web import server
from tests.play.visitor import Visitor

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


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


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Runs `sellsword play WORDS --browser` in an empty folder, with the server in a thread."""
    monkeypatch.chdir(tmp_path)
    started = []

    def in_a_thread(lobby, port, opens):
        listener, url = server.listen(lobby, port)
        lobby.open()
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        started.append((listener, lobby, url))

    def run(words):
        assert main(["play", *words.split(), "--browser"]) == 0
        return Visitor(started[-1][2])

    monkeypatch.setattr(server, "serve", in_a_thread)
    yield run
    for listener, lobby, _ in started:
        lobby.close()
        listener.shutdown()


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)
