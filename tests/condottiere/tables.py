"""Condottiere positions, built by hand in a shorthand: "10 4 drummer / 5" is two seats' cards."""

import sellsword

# Five seats, of which 0 and 2 lead with four regions. Roma and Napoli are free.
TIED = (
    "torino mantova lucca siena / milano ferrara firenze"
    " / genova venezia bologna spoleto / parma modena urbino / ancona"
)


def cards(text):
    return [f"mercenary {word}" if word.isdigit() else word for word in text.split()]


def by_seat(text):
    return [cards(part) for part in text.split("/")]


def position(rules="house", max_steps=2000, **fields):
    """By default a battle for Roma, with seat 0 to act. The fields by seat give the number of seats."""
    lists = {name: by_seat(fields[name]) for name in ("hands", "lines", "known", "regions") if name in fields}
    piles = {name: cards(fields[name]) for name in ("discards", "draw_pile") if name in fields}
    options = {"num_players": len(lists["hands"]), "rules": rules, "max_steps": max_steps}
    return {"game": "condottiere", "options": options, "battle": "roma"} | fields | lists | piles


def table(hands, **fields):
    return sellsword.from_position(position(hands=hands, **fields))


def choosing(hands, **fields):
    """Seat 0 is to choose the next battle."""
    return table(hands, phase="attack", battle=None, **fields)


def keeping(hands, battle=None, **fields):
    """Seat 0 is the last with cards, and is to keep some."""
    return table(hands, phase="keep", battle=battle, refill_due=True, **fields)


def scored(lines, hands=None, **fields):
    """The table just after every seat has passed on these lines."""
    game = table(hands or for_each_seat("1", lines), lines=lines, **fields)
    while game.position()["battle"] and not game.is_over:
        game.apply("pass")
    return game


def for_each_seat(text, like):
    return "/".join(text for _ in like.split("/"))


def play(game, *actions):
    for action in actions:
        game.apply(action)
    return game


def legal(game):
    return {game.action_name(action) for action in game.legal_actions()}


def field(game, name):
    return game.position()[name]


def decision(game):
    return field(game, "phase"), game.current_seat


def strengths(game):
    return game.view(0)["strengths"]


def hand_sizes(game):
    return game.view(0)["hand_sizes"]
