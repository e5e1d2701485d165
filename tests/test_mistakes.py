"""`check_game` on games with one slip each: it names the fault, the rule and the line, in a few lines."""

import itertools
import traceback
import zlib

import pytest

from sellsword.engine.registry import GAMES
from sellsword.testing import CHECKS, ContractError, check_game, rules
from tests.helpers import ROOT

BOUNTY = (ROOT / "examples" / "bounty.py").read_text()
TOY = (ROOT / "tests" / "toy.py").read_text() + "import sellsword; sellsword.register_game(TOY)\n"
WINNERS = "seats_with(table, table.gold, max(table.gold))"


@pytest.fixture
def edited(tmp_path):
    """The name of a copy of a game, in which each text is replaced by the next."""
    known = set(GAMES)

    def edit(source, *texts):
        for right, wrong in zip(texts[::2], texts[1::2], strict=True):
            assert source.count(right) == 1
            source = source.replace(right, wrong)
        name = f"edited_{zlib.crc32(source.encode())}"  # The same in every run, so that it compiles once.
        source = source.replace('name="bounty"', f'name="{name}"').replace('name="toy"', f'name="{name}"')
        (tmp_path / f"{name}.py").write_text(source)
        return f"{tmp_path / name}.py:{name}"

    yield edit
    for name in GAMES.keys() - known:
        del GAMES[name]


@pytest.fixture
def rules_only(monkeypatch):
    """The other checks would compile much more."""
    monkeypatch.setattr(
        "sellsword.testing.CHECKS", [one for one in CHECKS if one.__module__ == rules.__name__]
    )


def report_on(game, **options):
    with pytest.raises(ContractError) as caught:
        check_game(game, **options)
    report = "".join(traceback.format_exception(caught.value))
    assert len(report.splitlines()) < 15 and len(str(caught.value)) < 700
    return str(caught.value)


@pytest.mark.parametrize(
    ("right", "wrong", "rule", "fault"),
    [
        ("out.hand[card] =", "out.hand[card + 1] =", "observe", "index 9 is out of bounds"),
        ("table.bid[other]] =", "table.bid[other] + 1] =", "observe", "index 9 is out of bounds"),
        ("table.bid[table.seat] =", "table.bid[card] =", "apply", "out of bounds"),
        ("/ (TOP * ROUNDS)", "/ TOP", "observe", "the piece gold leaves [0, 1]"),
        ("table.bounty / TOP", "table.bounty * 1", "observe", "the piece bounty leaves [0, 1]"),
        (WINNERS, "kernel.bit(table.num_players)", "end_round", "isn't at the table"),
        (WINNERS, "NONE + 0", "end_round", "isn't at the table"),
        ("table.seat = following", "table.seat = table.seat + 9", "apply", "isn't at the table"),
        ("random_below(table, table.num_players)", "random_below(table, 4)", "set_up", "isn't at the table"),
        ("table.rounds_left -= 1", "table.round_left -= 1", "end_round", "Did you mean 'rounds_left'?"),
        ("table.rounds_left = ROUNDS", "table.round_left = 6", "set_up", "Did you mean 'rounds_left'?"),
        ("out.bounty =", "out.bonty =", "observe", "Did you mean 'bounty'?"),
        ("table.bid.fill(0)", "table.bid.fill(ZERO)", "end_round", "'ZERO' is not defined"),
        ("piles.pop(table.deck)] +=", "piles.pop(table.bid)] +=", "draw_hand", "the pile bid is empty"),
        (
            "piles.clear(table.deck)",
            "for _ in range(32): piles.push(table.deck, 1)",
            "resample",
            "deck is full",
        ),
        ("+= table.bounty", "+= table.bounty * 40000", "end_round", "out of bounds for int16"),
        ("offer(table, card - 1,", "offer(table, card + 0,", "offer_actions", "index 8 is out of bounds"),
        ("offer(table, card - 1,", "offer(table, card // 2,", "offer_actions", "offered twice"),
    ],
)
def test_a_slip_is_named_with_its_line_before_anything_is_compiled(right, wrong, rule, fault, edited):
    report = report_on(edited(BOUNTY, right, wrong))
    number = BOUNTY[: BOUNTY.index(right)].count("\n") + 1
    assert fault in report and f'.py", line {number}, in {rule}\n' in report and wrong in report


@pytest.mark.parametrize(
    ("source", "edits", "fault"),
    [
        (BOUNTY, [f"kernel.finish(table, {WINNERS})", "pass"], "offer_actions gives seat"),
        (BOUNTY, ["bid: Row[int] = numbers", "bid = numbers"], "no field 'bid'. Declare it"),
        (BOUNTY, ["bid: Row[int] = numbers(MOST_SEATS)", "bid: Row[int]"], "'bid' needs a size"),
        (BOUNTY, ["rounds_left: int", "rounds_left: int; status: int"], "rename the field 'status'"),
        (BOUNTY, ["rounds_left: int", "rounds_left: int; size: int"], "rename the field 'size'"),
        (BOUNTY, ["range(2, MOST_SEATS + 1)", "range(5, 6); num_players: int = 5"], "in draw_hand"),
        (BOUNTY, ['"bid {card}"', '"bid {card // 2}"'], "two actions are called 'bid 1'"),
        (BOUNTY, ["table=Table,", "table=Table, secrets={'bid1': 'bid'},"], "'bid1' is no action"),
        (BOUNTY, ["table=Table,", "table=Table, cooperative=True,"], "a team wins together"),
        (BOUNTY, ["table=Table,", "table=Table, heuristic=lambda table: 8,"], "heuristic chose the illegal"),
        (BOUNTY, ["def observe(table, seat, out)", "def observe(table, out)"], "observe() takes 2"),
        (TOY, ["    offer(table, 1)\n", "", "    seat = table.seat\n", "    return\n"], "'lower', for ever"),
    ],
    ids=itertools.count(),
)
def test_so_is_one_that_has_no_single_line(source, edits, fault, edited):
    assert fault in report_on(edited(source, *edits))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "fault", "rule"),
    [
        (["def set_up(table):", "def set_up(table):\n    sorted(table.card, key=str)"], "sorted", "set_up"),
        (
            [
                "@rule\ndef observe(",
                "def card(table): return 0\ndef observe(",
                "table.card[seat]] =",
                "card(table)] =",
            ],
            "Mark it with @rule",
            "observe",
        ),
        (["    offer(table, 0)", "    import math; offer(table, 0)"], "unsupported opcode", "offer_actions"),
        (["bit(1 - seat)", "1 - seat"], "seat 1 wins none of", "apply"),
        (["    seat = table.seat\n", "    return\n"], "no game ends", None),
    ],
)
@pytest.mark.usefixtures("rules_only")
def test_rules_that_do_not_compile_or_that_a_seat_cannot_win_by_are_named_too(edits, fault, rule, edited):
    report = report_on(edited(TOY, *edits), games=1)
    assert fault in report and (rule is None or f", in {rule}\n" in report)


@pytest.mark.slow
def test_games_that_the_caller_cuts_short_need_no_winner(rules_only):
    check_game(f"{ROOT}/examples/bounty.py:bounty", games=1, num_players=2, max_steps=6)


@pytest.mark.slow
def test_a_sound_game_passes_though_a_seat_seldom_wins_and_its_rules_use_what_numba_allows(edited):
    rare = """
import numba

@numba.njit
def luck(table, cards):
    return random_below(table, 100_000) + cards[0] * 0

@rule
def apply(table, action):
    sign = (table.card[0] > 4) - (table.card[0] < 4)
    table.card[-1] = (table.card[-1] * 20_000 + table.card.sum() * 0 * sign) // 20_000
    if table.seat == 1:
        finish(table, bit(0 if luck(table, table.card) else 1))
    table.seat += 1
    table.seat %= 2

def unused(table, action):
"""
    check_game(edited(TOY, "@rule\ndef apply(table, action):\n", rare), games=1)
