"""Stand-ins for a language model."""

import re
import zlib

DUEL = {"against": "heuristic", "num_players": 2, "games": 6}


class Model:
    """Its reply follows from the prompt. One first reply in five is no move, and one in ten stays so."""

    def __init__(self):
        self.calls, self.fails_at = 0, None

    def __call__(self, messages):
        self.calls += 1
        if self.calls == self.fails_at:
            raise ConnectionError("the server has gone")
        prompt = messages[1]["content"]
        draw, moves = zlib.crc32(prompt.encode()), re.findall(r"^\d+\. (.*)", prompt, re.MULTILINE)
        if draw % 10 == 0 or (draw % 10 == 1 and len(messages) == 2):
            return "=cmd() <script>"
        return f"Let me think.\n**Move:** {moves[draw // 10 % len(moves)]}"


def replying(*replies):
    def complete(messages):
        complete.asked.append(messages)
        return replies[len(complete.asked) - 1]

    complete.asked = []
    return complete
