"""A slip of the finger, a form that is used twice and a narrow window, in real Chromium."""

import pytest

import sellsword
from tests.play.games import write_checkpoint
from tests.play.pages import PHONE, middle_of, pause, press, settled, waiting
from tests.play.visitor import saved, write_saved_game

pytestmark = pytest.mark.slow

# The clock stands still in these, so a second press always comes at once, however slow the machine is.
SLIPPING = {"is_frozen": True, "has_touch": True}


def twice(page, gesture, selector):
    """The second press comes when the page has changed under the finger."""
    moment, place = settled(page), middle_of(page, selector)
    if gesture == "key":
        page.keyboard.press("Tab")
        page.focus(selector)
    again = {"tap": page.touchscreen.tap, "click": page.mouse.click}.get(gesture)
    for _ in range(2):
        again(*place) if again else page.keyboard.press("Enter")
        waiting(page, after=moment)
    pause(page)
    return place


@pytest.mark.parametrize("gesture", ["tap", "click", "key"])
def test_a_double_press_shows_no_rivals_hand(serve, tab, gesture):
    (visitor := serve("condottiere --players 2 --seed 3 --seat 0 --seat 1")).begin()
    visitor.do("take-over")
    visitor.do("move", action="attack roma")
    assert visitor.wait()["stage"] == "deciding"
    page = tab(visitor.url, **SLIPPING)
    x, y = twice(page, gesture, '#off-table [data-move="pass"]')
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", [x, y]) == "take-over"
    page.keyboard.press("Enter" if gesture == "key" else "Escape")  # Not even a late Enter does it.
    assert (visitor.wait()["stage"], "Hand of" in page.content()) == ("covered", False)
    page.click("#take-over")
    page.wait_for_selector(".legal")


@pytest.mark.parametrize("gesture", ["tap", "click", "key"])
def test_a_double_press_makes_one_move(serve, tab, gesture):
    (visitor := serve("samurai_spirit --players 2 --seed 3 --seat 0 --seat 1 --hints none")).begin()
    page = tab(visitor.url, **SLIPPING)
    place = twice(page, gesture, '#moves [data-move="fight"]')
    moment = settled(page)
    assert saved("samurai_spirit-1.json")["actions"] == ["fight"]
    page.keyboard.press("Enter") if gesture == "key" else page.touchscreen.tap(*place)
    waiting(page, after=moment)
    assert saved("samurai_spirit-1.json")["actions"] == ["fight", "confront"]


def test_after_a_hint_the_focus_stays_on_its_button(serve, tab):
    (visitor := serve("samurai_spirit --players 2 --seed 3 --seat 0 --seat 1 --hints heuristic")).begin()
    page = tab(visitor.url)
    settled(page)
    page.press("#hint", "Enter")
    page.wait_for_selector("#moves b")
    assert page.evaluate("document.activeElement.id") == "hint"


def test_the_form_hides_nothing_that_it_keeps(serve, tab):
    page = tab(serve("samurai_spirit --players 2 --with random --hints none").url, refusals=3)
    page.click("summary")
    page.fill("[data-option=barricades]", "1")
    page.fill("[data-option=plunderers]", "4")
    page.locator("[data-by-seat]").nth(1).select_option("kyuzo")
    press(page, "#begin")
    page.wait_for_selector("#turn")
    first = saved("samurai_spirit-1.json")["options"]
    assert (first["barricades"], first["plunderers"], first["samurai"][1]) == (1, 4, "kyuzo")

    page.click("text=New game")
    assert page.inner_text("summary") == "More options: barricades 1, plunderers 4"
    assert [one.input_value() for one in page.locator("[data-by-seat]:visible").all()] == ["", "kyuzo"]
    page.fill("[data-option=plunderers]", "")
    page.select_option("#seats", "5")
    for field, wrong, problem in [
        ("[data-option=barricades]", "99", "Barricades: must be from 0 to 20, not 99."),
        ("[data-option=barricades]", "x", "Barricades: must be a whole number from 0 to 20, not 'x'."),
        ("#seed", "abc", "Seed: must be a whole number from 0 up, not 'abc'."),
    ]:
        page.fill(field, wrong)
        page.click("summary")
        press(page, "#begin")
        page.wait_for_selector(f'#refusal:text-is("{problem}")')
        page.fill(field, "")  # It is in sight again.
    page.fill("[data-option=max_steps]", "")
    page.click("summary")
    press(page, "#begin")
    page.fill("[data-option=max_steps]", "2000")

    assert "its oldest card goes, and then" in page.inner_text("#how")
    page.select_option("[data-option=rules]", "rulebook")
    page.wait_for_selector('#how:has-text("use your power, and then")')
    press(page, "#begin")
    page.wait_for_selector("#turn")
    second = saved("samurai_spirit-2.json")["options"]
    assert not {"barricades", "plunderers"} & set(second) and len(set(second["samurai"])) == 5


def test_a_battles_end_stays_until_the_person_goes_on(serve, tab):
    lines, hands = [["mercenary 5"], ["mercenary 2"]], [["winter", "mercenary 1"], ["mercenary 1"]]
    position = {"game": "condottiere", "options": {"num_players": 2}, "battle": "roma", "passed": [1]}
    game = sellsword.from_position({**position, "lines": lines, "hands": hands})
    page = tab(serve(f"condottiere --resume {write_saved_game(game, ['human', 'random'])}").url)
    moment = settled(page)
    page.click('#off-table [data-move="pass"]')
    held = waiting(page, after=moment)
    for _ in range(2):
        page.clock.fast_forward(5000)
        assert waiting(page) == held and "line (5): mercenary 5" in page.text_content("#text")
        assert page.inner_text("#highlights").split("\n\n")[:2] == [
            "You take Roma",
            "By 5 to 2, over seat 1.",
        ]
        page.reload()
    waiting(page)
    press(page, "#go-on")
    assert waiting(page, after=held[0])[1] == "deciding" and "line (5)" not in page.text_content("#text")


def test_long_names_are_not_cut(serve, tab):
    names = [
        f"runs/a-long-study-of-two-settings/learning_rate=0.0003+seed={seed}/a.safetensors" for seed in (1, 2)
    ]
    for value, name in enumerate(names):
        write_checkpoint(name, "condottiere", value)
    (visitor := serve(f"condottiere --players 3 --against {names[0]} --against {names[1]}")).begin()
    page = tab(visitor.url, viewport=PHONE)
    assert names[1] in page.inner_text("#players")
    assert page.evaluate(
        "[...document.querySelectorAll('#players li, html')].every(e => e.scrollWidth <= e.clientWidth)"
    )


AT_A_GLANCE = """() => {
    const focused = document.activeElement, box = focused.getBoundingClientRect();
    const corners = [[box.left + 6, box.top + 2], [box.right - 6, box.bottom - 2]];
    const scale = document.getElementById("table").getScreenCTM().a;
    const sizes = [...document.querySelectorAll("body *")]
        .filter((one) => [...one.childNodes].some((node) => node.data?.trim()) && one.getClientRects().length)
        .map((one) => parseFloat(getComputedStyle(one).fontSize) * (one.ownerSVGElement ? scale : 1));
    return {
        isInView: corners.every((corner) => focused.contains(document.elementFromPoint(...corner))),
        move: focused.dataset.move ?? focused.id,
        smallest: Math.min(...sizes),
        isTooWide: document.documentElement.scrollWidth > innerWidth,
    };
}"""


def test_at_400_pixels_the_text_is_legible_and_the_focused_move_in_view_throughout(serve, tab, name):
    others = "random" if name == "condottiere" else "heuristic"  # So that the game lasts.
    (visitor := serve(f"{name} --players 4 --seed 1 --with {others} --hints none")).begin()
    page = tab(visitor.url, viewport=PHONE)
    moment, decisions = settled(page), 0
    page.keyboard.press("Tab")
    page.locator("#moves button").first.focus()
    while True:
        if decisions % 3 == 2:  # The end of the list must come into view too.
            for _ in range(page.locator("#moves button").count() - 1):
                page.keyboard.press("Tab")
        seen = page.evaluate(AT_A_GLANCE)
        assert seen["isInView"] and seen["smallest"] >= 9 and not seen["isTooWide"], (decisions, seen)
        if seen["move"] == "review":
            break
        pause(page)
        page.keyboard.press("Enter")
        moment, decisions = waiting(page, after=moment)[0], decisions + 1
    assert decisions > 20


@pytest.mark.parametrize("height", [740, 850])
def test_after_a_choice_on_the_map_the_battle_comes_into_view(serve, tab, height):
    game = sellsword.new_game("condottiere", 0)
    names = ["human" if seat == game.current_seat else "heuristic" for seat in range(4)]
    page = tab(
        serve(f"condottiere --resume {write_saved_game(game, names)}").url,
        viewport={**PHONE, "height": height},
    )
    in_view = """selector => {
        const box = document.querySelector(selector).getBoundingClientRect();
        return box.top >= 0 && box.bottom <= document.getElementById("turn").getBoundingClientRect().top;
    }"""
    moment = settled(page)
    page.wait_for_function(in_view, arg='.legal[data-move="attack napoli"]')
    assert not page.evaluate(in_view, ".focus")
    page.click('.legal[data-move="attack napoli"]')
    settled(page, after=moment)
    page.wait_for_function(in_view, arg=".focus")
