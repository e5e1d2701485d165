"""What is in the Samurai Spirit box, written down apart from the product. A raider is its name."""

_LIST = """
    1 hat wound flames, 1 hat flames, 1 hat intruder, 1 hat no-defend, 1 doll barricade flames,
    1 doll wound flames, 1 doll, 1 doll intruder, 1 farm barricade flames, 1 farm wound flames,
    1 farm no-support, 1 farm intruder, 1 barricade,
    2 hat wound flames, 2 hat flames, 2 hat intruder, 2 hat no-defend, 2 doll barricade flames,
    2 doll wound flames, 2 doll, 2 doll intruder, 2 farm barricade flames, 2 farm wound flames,
    2 farm no-support, 2 farm intruder, 2 barricade,
    3 hat barricade flames, 3 hat flames, 3 hat left, 3 doll barricade flames, 3 doll wound flames, 3 doll,
    3 doll no-defend, 3 doll left, 3 farm barricade flames, 3 farm wound flames, 3 farm no-support,
    3 farm left, 3 wound,
    4 hat barricade flames, 4 hat right flames, 4 hat, 4 doll barricade flames, 4 doll wound flames,
    4 doll, 4 doll no-defend, 4 doll right, 4 farm barricade flames, 4 farm wound flames,
    4 farm no-support, 4 farm right, 4 wound,
    5 hat wound, 5 doll intruder, 5 farm barricade, 5 barricade flames, 5 wound flames, 5 intruder flames,
    5 no-support flames,
    6 hat intruder+intruder flames, 6 doll must-pass flames, 6 farm barricade+barricade flames,
    6 no-defend+recycle flames, 6 wound+no-talent flames, 6 no-support+wound flames, 6 lose-defence flames
"""
RAIDERS = [name.strip() for name in _LIST.split(",")]
PLUNDERERS, LIEUTENANTS, BOSSES = RAIDERS[:52], RAIDERS[52:59], RAIDERS[59:]
SYMBOLS = ["hat", "farm", "doll"]
RESTRICTIONS = ["no-defend", "no-support", "no-talent", "must-pass"]

# As a human, and as an animal.
KIAI_VALUES = {
    "heihachi": (8, 11),
    "daisuke": (8, 11),
    "gorobei": (9, 12),
    "kanbei": (9, 12),
    "kyuzo": (9, 12),
    "kikuchiyo": (10, 13),
    "katsushiro": (10, 13),
}
SAMURAI = list(KIAI_VALUES)

FAMILIES = ["heal", "barricade", "intruders"]
FARM_BACKS = {
    "house": ["family", "family", "farm", "farm", "barricade", "barricade"],
    "rulebook": ["family", "family", "farm", "farm", "barricade", "wound"],
}
# Beyond one for each samurai.
EXTRA_BARRICADES = {"easy": 3, "normal": 2, "hard": 1, "heroic": 0}


def value(card):
    return int(card[0])


def total(line):
    return sum(map(value, line))


def symbol(card):
    return next((word for word in card.split() if word in SYMBOLS), None)


def penalties(card):
    return [word for word in card.replace("+", " ").split()[1:] if word not in (*SYMBOLS, "flames")]


def has_flames(card):
    return card.endswith("flames")
