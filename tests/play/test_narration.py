import re
from pathlib import Path

import pytest

import sellsword
from sellsword.games.samurai_spirit.cards import CARD_NAMES
from tests.play.games import GAMES, decisions, position
from tests.samurai_spirit.tables import kiai, table


@pytest.mark.parametrize("agent", ["heuristic", "random"])
def test_condottieres_narration_does_not_depend_on_hidden_cards(agent):
    for game, action in decisions("condottiere", 3, agent, num_players=3):
        for seat in (game.current_seat, (game.current_seat + 1) % 3):
            other = game.resample(seat, 1)
            if action in other.legal_actions():
                assert other.narrate(action, seat) == game.narrate(action, seat)


@pytest.mark.parametrize("agent", ["heuristic", "random"])
def test_samurai_spirits_narration_names_only_raiders_that_have_been_seen(agent):
    named = set()
    for game, action in decisions("samurai_spirit", 3, agent, num_players=3, rules="rulebook"):
        told = set(re.findall(r"\[(.*?)\]", " ".join(game.narrate(action, 0))))
        game.apply(action)
        assert all(game._tables["seen"][0, CARD_NAMES.index(card)] for card in told)
        named |= told
    assert named


def condottiere_news(before, after):
    """What must be said of a change between two views."""
    for seat, regions in enumerate(after["regions"]):
        for region in set(regions) - set(before["regions"][seat]):
            yield f"Seat {seat} takes {region.title()}."
        if after["strengths"][seat] not in (0, before["strengths"][seat]):
            yield f"seat {seat} from {before['strengths'][seat]} to {after['strengths'][seat]}"
    if after["token"] != before["token"]:
        yield f"Seat {after['token']} gets the token"


def samurai_spirit_news(before, after):
    for seat, name in enumerate(before["samurai"]):
        who = f"{name.title()} (seat {seat})"
        if seat in set(after["wounded"] + after["animal"]) - set(before["wounded"] + before["animal"]):
            yield f"{who} is wounded"
        if after["round"] == before["round"] and after["totals"][seat] != before["totals"][seat]:
            yield f"The line of {who} is at {after['totals'][seat]} of"
    if after["barricades"] < before["barricades"]:
        yield f"A barricade falls, which leaves {after['barricades']}."
    if 0 < len(after["farms"]) < len(before["farms"]):
        yield f"A farm is lost, which leaves {len(after['farms'])}."
    if 0 < len(after["families"]) < len(before["families"]):
        yield f"family is lost, which leaves {len(after['families'])}."
    if after["round"] > before["round"]:
        yield f"Round {after['round']} begins, with {len(after['raiders'])} raiders."


@pytest.mark.parametrize(("name", "news"), [(GAMES[0], condottiere_news), (GAMES[1], samurai_spirit_news)])
@pytest.mark.parametrize("agent", ["heuristic", "random"])
def test_each_move_is_told_with_its_mover_and_what_it_changed(name, news, agent):
    checked = 0
    for game, _ in decisions(name, 4, agent, num_players=2, rules="rulebook"):
        for action in game.legal_actions()[:3]:
            before = game.view(0)
            assert "None" not in game.spec.annotate(game.view(game.current_seat), game.action_name(action))
            for (move, left), line in zip(game.unfold(action), game.narrate(action, 0), strict=False):
                assert re.match(rf"(Seat {move.seat}|\w+ \(seat {move.seat}\)) [a-z]", line)
                assert "None" not in line
                after = left.view(0)
                for words in news(before, after):
                    assert words in line
                    checked += 1
                before = after
    assert checked > 3


@pytest.mark.parametrize("name", GAMES)
def test_every_event_that_the_rules_report_has_words(name):
    folder = Path(sellsword.__file__).parent / "games" / name
    reported = {
        event for file in folder.glob("*.py") for event in re.findall(r' report\("(.*?)"', file.read_text())
    }
    assert reported == set(re.findall(r'case \(?"(.*?)",', (folder / "narration.py").read_text()))


def test_a_bishop_is_told_with_the_cards_that_it_costs():
    lines = [["mercenary 6", "mercenary 6"], ["mercenary 6", "mercenary 1"]]
    game = position("condottiere", battle="roma", hands=[["bishop"], ["heroine"]], lines=lines)
    assert game.narrate("play bishop", 1) == [
        "Seat 0 plays Bishop. Seat 0 loses Mercenary 6 x2. Seat 1 loses Mercenary 6. "
        "Strength: seat 0 from 12 to 0, seat 1 from 7 to 1."
    ]


def test_a_farms_back_is_told_with_what_it_costs():
    fields = {
        "lines": [["3 doll", "2 doll"]],
        "barricades": 0,
        "farms": ["family", "farm"],
        "difficulty": "hard",
    }
    game = table("heihachi kyuzo", ["4 hat"], families=["heal", "intruders"], **fields).play("fight").game
    assert game.narrate("confront", 1) == [
        "Heihachi (seat 0) confronts [4 hat]. The line of Heihachi (seat 0) is at 9 of 8, and over. "
        "No barricade is left to fall. A farm is lost, which leaves 1. Its back shows a family. "
        "A family is lost, which leaves 1. With it goes the heal bonus."
    ]


def test_a_kept_card_is_named_only_to_its_seat():
    game = position("condottiere", phase="keep", refill_due=True, hands=[["heroine", "bishop", "winter"], []])
    assert game.narrate("keep heroine", 0) == ["Seat 0 keeps Heroine."]
    assert game.narrate("keep heroine", 1) == ["Seat 0 keeps a card."]


def test_a_battle_that_forced_passes_end_is_told_with_its_last_card():
    lines = [["mercenary 5"], ["mercenary 6", "courtesan"]]
    game = position("condottiere", battle="roma", hands=[["drummer"], []], lines=lines)
    assert game.narrate("play drummer", 1) == [
        "Seat 0 plays Drummer. Strength: seat 0 from 5 to 10.",
        "Seat 1 has no cards, and passes.",
        "Seat 0 has no cards, and passes. The battle for Roma is over: seat 0 has 10, seat 1 has 7. "
        "Seat 0 takes Roma. Seat 1 gets the token, for the most Courtesans. "
        "The hands are refilled, to 11 and 10 cards.",
    ]
    assert game.steps == 0


def test_the_end_of_a_round_is_told_with_its_costs():
    game = position(
        "samurai_spirit",
        samurai=["kanbei", "kyuzo"],
        families=["heal", "barricade", "intruders"],
        passed=[1],
        raiders=["3 doll"],
        defences=[["4 hat"], ["2 doll"]],
    )
    assert game.narrate("pass", 0) == [
        "Kanbei (seat 0) passes. Round 1 is over. Kyuzo (seat 1) defended no hat. Kyuzo (seat 1) is wounded. "
        "Kanbei (seat 0) defended no farm. A farm is lost, which leaves 5. "
        "Kyuzo (seat 1) defended no farm. A farm is lost, which leaves 4. "
        "Kanbei (seat 0) defended no doll. A family is lost, which leaves 2. With it goes the heal bonus. "
        "A family drives off 1 intruder. Round 2 begins, with 5 raiders."
    ]


def test_a_region_that_would_win_the_game_is_pointed_out():
    regions = [[], ["modena", "firenze", "spoleto"]]
    game = position("condottiere", phase="attack", regions=regions, hands=[["heroine"], ["heroine"]])
    assert game.spec.annotate(game.view(0), "attack ancona") == "would win the game for seat 1"
    assert game.narrate("attack ancona", 0) == ["Seat 0 attacks Ancona. It would win the game for seat 1."]
    assert game.narrate("attack torino", 0) == ["Seat 0 attacks Torino."]


def test_a_loss_to_the_last_raider_is_no_end_of_a_round():
    game = position(
        "samurai_spirit",
        samurai=["heihachi", "kyuzo"],
        phase="card",
        card="4 hat",
        held_by=[0],
        then="second fight",
        lines=[["3 doll", "2 doll"], []],
        barricades=0,
        farms=["blank"],
    )
    told = " ".join(game.narrate("confront", 0))
    assert told.endswith("The last farm is gone. The team loses.")
    assert "is over" not in told


def test_a_second_kiai_in_a_row_by_daisuke_is_announced():
    table = kiai("daisuke kanbei", others=[["1 hat flames"]]).play("lift +1")
    assert "Kiai! Daisuke" in " ".join(table.play("give +0").game.narrate("confront", 0))
