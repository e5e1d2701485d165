"""A user's own agents. Stored files hold the hash of this file, so not a byte of it may change."""

import numpy as np

import sellsword


def first_legal(observations, masks, rng):
    return masks.argmax(axis=1)


def gives_up(observations, masks, rng):
    raise RuntimeError("no move")


class Shaky(sellsword.BatchAgent):
    """It plays as the heuristic does, but for slips that depend on all of its turns."""

    name, history = "shaky", 3
    steady, wild = sellsword.load_agent("heuristic-v0"), sellsword.load_agent("random")

    def __init__(self, slips=0.1):
        self.slips, self.asked = slips, 0

    def act_batch(self, turns, rng):
        self.asked += len(turns)
        known = turns.history(3).sum(axis=(1, 2)) + turns.masks.sum(axis=1) + len(turns.spec.actions)
        known += (turns.spec.layout.split(turns.observations)["to_act"] > 0).sum(axis=1)
        slips = (rng.random(len(turns)) < self.slips) | (known % 11 == 0)
        return np.where(slips, self.wild.act_batch(turns, rng), self.steady.act_batch(turns, rng))


class Adviser:
    """It has the methods that hints and replays use."""

    def __init__(self):
        self.used = set()

    def act(self, turn, rng):
        legal = turn.legal_actions()
        return legal[int(turn.last_moves(2).sum()) % len(legal)]

    def probabilities(self, turn):
        self.used.add("probabilities")
        return {turn.action_name(action): 1 / len(turn.legal_actions()) for action in turn.legal_actions()}

    def value(self, turn):
        self.used.add("value")
        return 0.25


class Terse(sellsword.TextAgent):
    def messages(self, turn):
        return [{"role": "user", "content": "\n".join(map(turn.action_name, turn.legal_actions()))}]


def first_listed(messages):
    """For `Terse`."""
    return f"Move: {messages[0]['content'].splitlines()[0]}"


def always_pass(messages):
    return "Move: pass"


shaky = Shaky(0.2)
passer = sellsword.TextAgent(always_pass, retries=1, on_failure="random")
