"""The page of `play --browser` in real Chromium, with real clicks, taps and key presses."""

import re
from itertools import combinations
from pathlib import Path

import pytest

import sellsword
from sellsword.games.condottiere.position import PHASES as CONDOTTIERE_PHASES
from sellsword.games.samurai_spirit.position import PHASES as SAMURAI_PHASES
from tests.helpers import ROOT
from tests.play import own_agents
from tests.play.games import decisions
from tests.play.pages import DUEL, PHONE, click, pause, press, settled
from tests.play.visitor import saved, write_saved_game

PHASES = {"condottiere": CONDOTTIERE_PHASES, "samurai_spirit": SAMURAI_PHASES}


def kind_of(action):
    """Without its card, region, seat or number."""
    special = re.search(r"(none|off|hand|no more|first|left|right|raiders|intruders)$", action)
    return action.split()[0], special and special[0]


def kinds_in(game, action):
    return {PHASES[game.spec.name][game._tables["phase"][0]], kind_of(action)}


def play_to_the_end(page, file, missing):
    """It takes a kind of move that is still `missing` if it can, and otherwise the first, which is often poor."""
    settled(page)
    while not (game := sellsword.from_record(saved(file))).is_over:
        legal = [*map(game.action_name, game.legal_actions())]
        action = max(legal, key=lambda action: len(kinds_in(game, action) & missing))
        missing -= kinds_in(game, action)
        click(page, action)
        assert saved(file)["actions"][game.steps] == action
    assert page.get_attribute("body", "data-stage") == "over"


def retry_the_costliest_move(page, file):
    record = saved(file)
    page.click("#review")
    jump = page.locator("#points .jump").first
    step, words = int(jump.get_attribute("data-step")), jump.locator("span b").inner_text()
    better = page.get_attribute(f'#costs [data-step="{step}"]', "data-move")
    assert len(page.get_attribute("#curve polyline", "points").split()) > 10
    marks = [mark.bounding_box() for mark in page.locator("#curve .mark").all()]
    for one, other in combinations(marks, 2):
        assert abs(one["x"] - other["x"]) >= one["width"] or abs(one["y"] - other["y"]) >= one["height"]
    page.keyboard.press("Home")
    page.wait_for_selector(f'#count:text-is("0 / {len(record["actions"])}")')
    jump.click()
    page.wait_for_selector(f'#count:text-is("{step} / {len(record["actions"])}")')
    played = page.inner_text("#moves .played span").partition(" (played)")[0]
    assert re.fullmatch(
        f"“{re.escape(played)}” cost .* Better was “{re.escape(words)}”.", page.inner_text("#cost")
    )
    assert page.get_attribute("#moves .played", "data-move") == record["actions"][step]
    press(page, "#retry")
    settled(page)
    click(page, better)
    second = saved(file.replace("-1", "-2"))
    assert (second["retried_at"], second["actions"][: step + 1]) == (
        step,
        [*record["actions"][:step], better],
    )
    assert saved(file) == record
    page.click("#last-review")
    page.wait_for_selector(f'#count:text-is("{step} / {len(record["actions"])}")')


def positions_with(missing, name):
    """Each is the first of its kind in seeded games."""
    for seed in range(100):
        options = {"spare_tokens": seed == 0} if name == "samurai_spirit" else {}
        for game, _ in decisions(name, seed, **options) if missing else ():
            for action in map(game.action_name, game.legal_actions()):
                if kinds_in(game, action) & missing:
                    missing -= kinds_in(game, action)
                    yield game, action


@pytest.mark.slow
def test_a_whole_game_its_review_a_retry_and_every_kind_of_decision(serve, tab, name):
    missing = {*PHASES[name], *map(kind_of, sellsword.new_game(name).spec.actions)}
    page = tab(serve(f"{name} --players 2 --seed 1 --with ppo-v0 --hints ppo-v0").url)
    press(page, "#begin")
    play_to_the_end(page, f"{name}-1.json", missing)
    retry_the_costliest_move(page, f"{name}-1.json")

    # No one game of Samurai Spirit has every kind: spare tokens need a samurai, and so his power, to be absent.
    for game, action in positions_with(missing, name):
        names = ["human" if seat == game.current_seat else "random" for seat in range(game.num_players)]
        file = write_saved_game(game, names, f"{len(missing)}.json")
        page.goto("about:blank")  # Its server is about to stop.
        page.goto(serve(f"{name} --resume {file} --hints none").url)
        settled(page)
        click(page, action)
        assert saved(file)["actions"][0] == action
    assert not missing


def test_the_form_starts_from_the_flags_and_changes_the_game(serve, tab):
    page = tab(serve("samurai_spirit --players 3 --seat 1 --with heuristic --option difficulty=hard").url)
    chosen = [select.input_value() for select in page.locator("select:visible").all()]
    assert chosen[:-1] == ["3", "heuristic-v0", "", "human", "", "heuristic-v0", "", "house", "hard"]
    page.select_option("#seats", "2")
    page.select_option("#seat-0", "random")
    page.select_option("#hints", "")
    page.click("summary")
    for seat, samurai in enumerate(["kanbei", "kyuzo"]):
        page.locator("[data-by-seat]").nth(seat).select_option(samurai)
    page.check("[data-option=spare_tokens]")
    page.fill("#seed", str(2**64 - 1))
    pause(page)
    page.dblclick("#begin")
    settled(page)
    [file] = (file for file in Path().iterdir() if file.suffix != ".lock")
    record = saved(file)
    assert (record["seed"], [player["name"] for player in record["players"]]) == (
        2**64 - 1,
        ["random", "human"],
    )
    wanted = {"difficulty": "hard", "samurai": ["kanbei", "kyuzo"], "spare_tokens": True}
    assert wanted.items() <= record["options"].items()
    assert page.locator("#hint").count() == 0
    page.click("#learn")
    assert "Kiai" in page.inner_text("#guide")


def test_cards_explain_themselves_and_a_hint_shows_on_them(serve, tab):
    (visitor := serve(DUEL)).begin()
    page = tab(visitor.url)
    legal = {move["name"] for move in visitor.wait()["moves"]}
    settled(page)
    assert {spot.get_attribute("data-move") for spot in page.locator(".legal").all()} == legal - {"pass"}
    page.hover('.legal[data-move="play drummer"]')
    page.wait_for_selector('#tip:has-text("count double")')
    page.hover('.spot[data-spot*="Napoli"]')
    page.wait_for_selector('#tip:has-text("Borders Spoleto, Ancona and Roma")')
    page.click("#hint")
    page.wait_for_selector("#moves b")
    hint = visitor.wait()["hint"]
    assert f"chance of winning at {hint['chance']:.0%}" in page.inner_text("#advice")
    assert f"{max(hint['probabilities'].values()):.1%}" in page.inner_text("#moves li")


def test_a_narrow_window_fits_and_a_first_tap_only_explains(serve, tab):
    (visitor := serve(DUEL)).begin()
    page = tab(visitor.url, viewport={**PHONE, "width": 380}, has_touch=True)
    moment, card = settled(page), page.locator('.legal[data-move="play drummer"]')
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert card.bounding_box()["width"] > 30
    card.tap()
    assert "count double" in page.inner_text("#tip")
    assert visitor.wait()["moment"] == int(moment)
    card.tap()
    settled(page, after=moment)
    assert "play drummer" in saved()["actions"]


@pytest.mark.slow
def test_keys_double_clicks_reloads_and_second_tabs(serve, tab):
    (visitor := serve("samurai_spirit --players 2 --seed 3 --seat 0 --seat 1 --hints none")).begin()
    page, other = tab(visitor.url), tab(visitor.url)
    moment = settled(page)
    page.locator('#moves [data-move="fight"]').press("Enter")
    moment = settled(page, after=moment)
    assert page.evaluate("document.activeElement.dataset.move") == "confront"
    page.keyboard.press("Enter")
    moment = settled(page, after=moment)

    page.hover('#moves [data-move="fight"]')
    for clicks in (1, 2):  # By the second, another move lies under the pointer.
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        last = settled(page, after=moment)
    page.reload()
    assert settled(page) == last
    other.wait_for_selector(f'body[data-moment="{last}"]')
    assert other.inner_text("#log") == page.inner_text("#log")
    assert saved("samurai_spirit-1.json")["actions"] == ["fight", "confront", "fight"]


def test_other_seats_move_in_turn_until_skipped(serve, tab):
    game = sellsword.new_game("condottiere", 0)
    names = ["human" if (seat + 1) % 4 == game.current_seat else "heuristic" for seat in range(4)]
    visitor = serve(f"condottiere --resume {write_saved_game(game, names)}")
    page = tab(visitor.url, pace="2000", is_frozen=True)
    for moment in range(3):
        page.wait_for_selector(f'body[data-moment="{moment}"]')
        assert page.locator("#log p").count() == moment
        while len(saved("saved.json")["actions"]) < 4:
            page.wait_for_timeout(10)
        if moment < 2:
            page.clock.fast_forward(6000)
    press(page, "#skip")
    page.wait_for_selector("body[data-stage=deciding]")
    assert page.locator("#log p").count() == 4


@pytest.mark.slow
def test_a_browser_that_blocks_site_data_plays_too(serve, tab):
    (visitor := serve("condottiere --players 2 --seed 3 --against random --hints none")).begin()
    page = tab(visitor.url)
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw Error('denied') } })")
    page.reload()
    page.select_option("#pace", "0")
    page.wait_for_selector("#table .legal", timeout=60_000)


def test_rivals_hand_the_screen_over(serve, tab):
    (visitor := serve("condottiere --players 2 --seed 3 --seat 0 --seat 1")).begin()
    page = tab(visitor.url)
    for moves in (["attack roma", "pass"], ["pass"]):
        settled(page)
        seat = sellsword.from_record(saved()).current_seat
        assert (page.inner_text("#title"), "Hand of" in page.content()) == (
            f"Pass the screen to seat {seat}",
            False,
        )
        page.click("#take-over")
        page.wait_for_selector(".legal")
        pause(page)
        assert set(re.findall(r"Hand of seat (\d)", page.content())) == {str(seat)}
        for move in moves:
            click(page, move)


def test_a_game_of_ones_own_plays_as_text_and_names_stay_text(serve, tab):
    page = tab(serve(f"{ROOT}/examples/bounty.py:bounty --seed 1 --against {own_agents.__name__}:Named").url)
    assert page.input_value("#seat-1") == own_agents.MARKUP
    press(page, "#begin")
    moment = settled(page)
    assert "the gold at stake: " in page.inner_text("pre#table")
    while page.get_attribute("body", "data-stage") != "over":
        page.click("#moves button")
        moment = settled(page, after=moment)
    assert sellsword.from_record(saved("bounty-1.json")).is_over
    assert (own_agents.MARKUP in page.inner_text("#players"), page.locator("img").count()) == (True, 0)
    page.click("#review")
    page.wait_for_selector('#findings h2:text-is("No review")')
    page.keyboard.press("Home")
    press(page, "#retry")
    page.wait_for_selector("#turn")
    assert saved("bounty-2.json")["retried_at"] == 0
