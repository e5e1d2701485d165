"""The replay page and the report in real Chromium, with real key presses."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import sellsword
from sellsword_training import replay, report, tournament
from tests.watching.games import write_checkpoint

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = '</script><img src=x onerror="document.title=1">'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


def test_the_page(tmp_path):
    network = tmp_path / "net.safetensors"
    write_checkpoint(network, "condottiere", 0.25)
    hands = [["mercenary 5", "winter"], ["heroine", "bishop"]]
    game = sellsword.from_position(
        {"game": "condottiere", "options": {"num_players": 2}, "battle": "roma", "hands": hands}
    )
    for action in ("play mercenary 5", "pass", "pass"):
        game.apply(action)
    with pytest.warns(UserWarning, match="--agent"):
        file = replay(
            {**game.record(), "players": [{"name": str(network)}, {"name": MARKUP}]}, tmp_path / "game.html"
        )

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        ).new_page()
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        page.wait_for_selector("#moves li")

        def cards():
            return {card for card in ("winter", "heroine") if card in page.text_content("#table")}

        assert cards() == {"winter"}
        assert "Value: 0.25" in page.text_content("#about")
        moves = page.locator("#moves li").all_text_contents()
        assert moves == ["pass81.8%", "play mercenary 5 (played)9.1%", "play winter9.1%"]

        page.keyboard.press("ArrowRight")
        assert (page.text_content("#count"), cards()) == ("1 / 3", {"heroine"})
        assert "Seat 0 plays Mercenary 5." in page.text_content("#news")
        assert MARKUP in page.text_content("#decider")
        assert page.locator("img").count() == 0

        page.select_option("#eyes", "0")
        assert (cards(), page.locator("#moves li").count()) == ({"winter"}, 0)
        page.select_option("#eyes", "all")
        assert cards() == {"winter", "heroine"}

        page.locator("#slider").fill("3")
        assert "Seat 0 takes Roma." in page.text_content("#news")
        page.keyboard.press("ArrowLeft")  # The slider has the focus, and must not move twice.
        assert page.text_content("#count") == "2 / 3"
        page.click("#back")
        assert page.text_content("#count") == "1 / 3"
        assert (errors, [url for url in requests if not url.startswith("data:")]) == ([], [file.as_uri()])


def test_a_long_name_in_a_report_breaks_only_after_a_slash(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = (
        "runs/a-long-study-of-two-settings/learning_rate=0.0003+entropy=0.01/snapshots/step-512.safetensors"
    )
    write_checkpoint(network, "condottiere", 0.25)
    (tmp_path / "result.json").write_text(tournament("condottiere", [network], games=1).model_dump_json())
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"]).new_page()
        page.set_viewport_size({"width": 800, "height": 600})
        page.goto(report(["result.json"], tmp_path / "page.html").as_uri())
        header = page.locator("th[scope=row]").nth(1)
        boxes = [part.bounding_box() for part in header.locator("span").all()]
        assert header.text_content() == f"2. {network}"
        assert len({box["height"] for box in boxes}) == 1 < len({box["y"] for box in boxes})
        assert page.evaluate(
            "[...document.querySelectorAll('.heat')].every(c => c.getBoundingClientRect().right < 800)"
        )
