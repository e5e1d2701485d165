"""The official OpenAI client plays the text suite, against a stand-in server on loopback."""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sellsword_training.evaluation.results import read_result
from tests.integrations.commands import run

CUT_OFF_AT, LIMITED_AT, REFUSES_AT = 10, 100, 300


class StandIn(BaseHTTPRequestHandler):
    """Plays the first legal move, with the mishaps of real servers. The last is a key that has run out."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = next(self.server.numbers)
        move = re.search(r"^1\. .*", request["messages"][1]["content"], re.MULTILINE)[0]
        text = f"A hard choice!\n\n**Move:** {move}"
        parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        choice = {
            "message": {"role": "assistant", "content": parts if number % 2 else text},
            "finish_reason": "length" if number == CUT_OFF_AT else "stop",
        }
        status = {LIMITED_AT: 429, REFUSES_AT: 402}.get(number, 200)
        self.server.requests.append((self.path, request["model"]))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("x-should-retry", "false")  # So that the example must wait, and not its client.
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.numbers = [], iter(range(10**6))
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_the_example_scores_a_model_and_goes_on_after_a_refusal(server, tmp_path):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    command = (
        sys.executable,
        "examples/chat_model.py",
        "stand-in",
        "--url",
        url,
        "--concurrency",
        4,
        "--out",
        tmp_path,
    )
    variables = {"OPENAI_API_KEY": "none", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    assert re.match(r"Expect about \d,\d00 calls", run(*command, status=1, **variables))
    assert "Overall: " in run(*command, **variables)

    tasks = read_result(tmp_path / "score.json").tasks.values()
    calls = sum(task.usage.calls for task in tasks)
    assert len(tasks) == 5 and sum(task.usage.retries for task in tasks) == 1  # The reply that was cut off.
    assert len(server.requests) - calls == 2  # The two that got no reply.
    assert set(server.requests) == {("/v1/chat/completions", "stand-in")}
    assert len((tmp_path / "transcript.jsonl").read_text().splitlines()) >= calls - 1
