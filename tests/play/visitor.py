"""Asking the server of `play --browser` what its page asks."""

import json
import re
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

LATEST = 10**9


class Visitor:
    def __init__(self, url):
        self.url, self.address = url, urlsplit(url)

    def send(self, path, body=None, headers=(), query=None):
        """The status and the text. With a body it is a POST."""
        connection = HTTPConnection(self.address.netloc, timeout=300)
        target = f"/{path}?{self.address.query if query is None else query}"
        content = json.dumps(body) if isinstance(body, dict) else body
        headers = {"Content-Type": "application/json", **dict(headers)}
        connection.request("GET" if body is None else "POST", target, content, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    @property
    def game(self):
        return json.loads(re.search(r"const game = (.*);", self.send("new")[1])[1])

    def begin(self, *seats, **form):
        """With no seats, as the command's flags have it."""
        return self.send("begin", {"game": self.game, "form": {"seats": seats, **form} if seats else None})

    def frame(self, at=LATEST, **more):
        status, text = self.send("frame", {"game": self.game, "at": at, **more})
        assert status == 200, text
        return json.loads(text)

    def wait(self):
        """The frame once the agents have moved."""
        while (frame := self.frame())["stage"] == "watching":
            time.sleep(0.01)
        return frame

    def do(self, path, frame=None, **more):
        frame = frame or self.wait()
        return self.send(path, {"game": frame["game"], "at": frame["moment"], **more})

    def play(self, moves):
        """The first on the list, each time."""
        for _ in range(moves):
            if (frame := self.wait())["stage"] == "deciding":
                assert self.do("move", frame, action=frame["moves"][0]["name"])[0] == 200
        return self.wait()


def saved(name="condottiere-1.json"):
    return json.loads(Path(name).read_text())


def write_saved_game(game, names, file="saved.json"):
    """A game that starts from this position, for --resume."""
    record = {"game": game.spec.name, "position": game.position(), "actions": []}
    Path(file).write_text(json.dumps({**record, "players": [{"name": name} for name in names]}))
    return file
