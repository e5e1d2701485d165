"""Agents of a user's own, which tests steer."""

import threading

MARKUP = '</script><img src=x onerror="document.title=1">'

script = []
gate = threading.Event()


class Scripted:
    """Once the script has run out, it plays what is never legal for it."""

    def act(self, turn, rng):
        return script.pop(0) if script else int(turn.mask.argmin())


class Slow:
    def act(self, turn, rng):
        gate.wait()
        return turn.legal_actions()[0]


class Broken:
    def act(self, turn, rng):
        return 1 / 0


class Named:
    name = MARKUP

    def act(self, turn, rng):
        return turn.legal_actions()[0]
