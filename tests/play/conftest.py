import io
import shlex
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright

from sellsword_training.cli import main
from sellsword_training.play.web import server
from tests.play.pages import CHEAP, LAPTOP
from tests.play.visitor import Visitor

REFUSAL = "Failed to load resource: the server responded with a status of 400 (BAD REQUEST)"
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
    """Runs `sellsword play WORDS --browser` in an empty folder, with the server in a thread.

    It first stops the one before, as `serve.stop()` does.
    """
    monkeypatch.chdir(tmp_path)
    started = []

    def in_a_thread(lobby, port, opens):
        lobby.open()
        listener, url = server.listen(lobby, port)
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        started.append((listener, lobby, url))

    def run(words):
        stop()
        assert main(["play", *shlex.split(words), "--browser"]) == 0
        return Visitor(started[-1][2])

    def stop():
        while started:
            listener, lobby, _ = started.pop()
            lobby.close()
            listener.shutdown()

    monkeypatch.setattr(server, "serve", in_a_thread)
    run.stop = stop
    yield run
    stop()


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def tab(chromium):
    """Opens a URL. Any error on the console fails the test, and so does a request to any other host.

    `refusals` is how many of its requests the test has the server refuse as bad input.
    """
    contexts, errors, expected = [], [], []

    def open_at(url, pace="0", is_frozen=False, refusals=0, **device):
        expected.extend([REFUSAL] * refusals)
        contexts.append(chromium.new_context(**{"viewport": LAPTOP, **CHEAP, **device}))
        page, own = contexts[-1].new_page(), ("data:", "http://127.0.0.1:")
        page.set_default_timeout(300_000)  # The first use of a game compiles it.
        page.add_init_script(f"if (location.host) localStorage.pace ??= {pace}")
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or errors.append(request.url))
        page.clock.install(time=0)
        if is_frozen:
            page.clock.pause_at(60)
        page.goto(url)
        return page

    yield open_at
    seen = list(errors)
    for context in contexts:
        context.close()
    assert seen == expected
