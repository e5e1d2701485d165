"""The replay page and the report in real Chromium, with real key presses."""

import re

import pytest

import sellsword
from sellsword_training import replay, report, review, tournament
from tests.condottiere import tables
from tests.helpers import played
from tests.play.games import write_checkpoint
from tests.play.own_agents import MARKUP


@pytest.mark.slow
def test_the_page(tmp_path, chromium):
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

    with chromium.new_page() as page:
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
        assert moves == ["Pass81.8%", "Play Mercenary 5 (played)9.1%", "Play Winter9.1%"]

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


def test_a_long_name_in_a_report_breaks_only_after_a_slash(tmp_path, monkeypatch, chromium):
    monkeypatch.chdir(tmp_path)
    network = (
        "runs/a-long-study-of-two-settings/learning_rate=0.0003+entropy=0.01/snapshots/step-512.safetensors"
    )
    write_checkpoint(network, "condottiere", 0.25)
    (tmp_path / "result.json").write_text(tournament("condottiere", [network], games=1).model_dump_json())
    with chromium.new_page() as page:
        page.set_viewport_size({"width": 800, "height": 600})
        page.goto(report(["result.json"], tmp_path / "page.html").as_uri())
        header = page.locator("th[scope=row]").nth(1)
        boxes = [part.bounding_box() for part in header.locator("span").all()]
        assert header.text_content() == f"2. {network}"
        assert len({box["height"] for box in boxes}) == 1 < len({box["y"] for box in boxes})
        assert page.evaluate(
            "[...document.querySelectorAll('.heat')].every(c => c.getBoundingClientRect().right < 800)"
        )


@pytest.mark.slow
def test_the_page_jumps_to_a_blunder_and_calls_a_small_cost_noise(tmp_path, chromium):
    regions = "siena napoli ancona / torino venezia lucca bologna parma"  # Whoever takes Roma wins.
    decisive = tables.table("10 6 1 / 2 2", lines="3 / 5", passed=[1], regions=regions)
    blunder = tables.play(decisive, "play mercenary 1", "pass").record()
    sound = played("condottiere", 8, num_players=2).record()
    noise = next(move for move in review(sound, "ppo-v0").moves if move.within_noise and move.cost)
    with chromium.new_page() as page:
        page.goto(replay(blunder, tmp_path / "blunder.html", "ppo-v0").as_uri())
        page.wait_for_selector("#moves li")
        curve = [
            float(point.split(",")[1]) for point in page.get_attribute("#curve polyline", "points").split()
        ]
        assert [1 - depth for depth in curve] == pytest.approx([1, 0, 0], abs=0.1)
        page.click("#points .jump")
        assert page.text_content("#count") == "1 / 2"
        assert re.match(r"“Pass” cost \d\d+\.\d% .* Better was “Play Mercenary", page.text_content("#cost"))
        assert page.locator(".spot.better").count() == 1

        page.goto(replay(sound, tmp_path / "sound.html", "ppo-v0").as_uri())
        page.wait_for_selector("#moves li")
        page.locator("#slider").fill(str(noise.number - 1))
        best = page.eval_on_selector(
            f'#moves [data-move="{noise.best}"] span', "name => name.firstChild.data"
        )
        assert re.fullmatch(f"“{best}” may be better.* within the noise.", page.text_content("#cost"))
        assert page.locator("#curve polyline").count() == 2
    assert 'id="curve"' not in replay(blunder, tmp_path / "quick.html", review=False).read_text("utf-8")
