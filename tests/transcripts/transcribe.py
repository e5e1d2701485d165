"""Whole games as text, which pin each environment version: python -m tests.transcripts.transcribe

A changed file means changed behaviour. Unless it corrects a wrong result, that needs a new version.
"""

import hashlib
import json
from pathlib import Path

import sellsword

FOLDER = Path(__file__).parent

# By file: the game, the seed, the options, and the heuristic's lapses (every so many steps).
CASES = {
    "condottiere-v0-two-house": ("condottiere", 1, {"num_players": 2}, 3),
    "condottiere-v0-five-rulebook": ("condottiere", 2, {"num_players": 5, "rules": "rulebook"}, 4),
    "samurai_spirit-v0-four-house": ("samurai_spirit", 3, {"num_players": 4}, 1000),
    "samurai_spirit-v0-two-rulebook": ("samurai_spirit", 4, {"num_players": 2, "rules": "rulebook"}, 1000),
    "samurai_spirit-v0-seven-hard": ("samurai_spirit", 5, {"num_players": 7, "difficulty": "hard"}, 15),
}


def transcribe(case):
    name, seed, options, lapse = CASES[case]
    game, heuristic = sellsword.new_game(name, seed, **options), sellsword.load_agent("heuristic-v0")
    lines = [
        f"{name}, seed {seed}, {json.dumps(game.options.plain())}",
        "step seat observations action | legal",
    ]
    while not game.is_over:
        if game.steps % 40 == 0:
            lines += ["", game.describe(game.current_seat), ""]
        legal = game.legal_actions()
        action = (
            legal[game.steps % len(legal)] if game.steps % lapse == lapse - 1 else heuristic.act(game.turn())
        )
        seen = hashlib.sha256(b"".join(game.observation(seat).tobytes() for seat in range(game.num_players)))
        choices = ", ".join(map(game.action_name, legal))
        lines.append(
            f"{game.steps} {game.current_seat} {seen.hexdigest()[:8]} {game.action_name(action)} | {choices}"
        )
        game.apply(action)
    return "\n".join([*lines, "", game.describe(0), json.dumps(game.result), json.dumps(game.returns), ""])


def stored(case):
    return (FOLDER / f"{case}.txt").read_text()


if __name__ == "__main__":
    for case in CASES:
        (FOLDER / f"{case}.txt").write_text(transcribe(case))
