"""What a newcomer reads: help that follows the options, moves in words, and the big moments."""

import re
from itertools import islice
from types import SimpleNamespace

import pytest

import sellsword
from sellsword.display.help import help_for
from sellsword.kernel.canvas import Text
from sellsword.support.files import write_json
from sellsword_training.play.hints import topics_in
from sellsword_training.play.page import legal_moves, page_view
from sellsword_training.play.review_section import _lanes
from sellsword_training.play.session import Session
from sellsword_training.play.web.moments import moments_of
from tests.play.games import decisions, finished, position
from tests.play.visitor import LATEST, saved, write_saved_game
from tests.samurai_spirit.tables import table


def glossary(name, **options):
    game = sellsword.new_game(name, 0, **options)
    return help_for(game.spec, game.options).glossary


@pytest.mark.parametrize(
    ("name", "topic", "options", "words"),
    [
        ("samurai_spirit", "kiai", {"rules": "rulebook"}, "your power, and then its oldest card goes"),
        ("samurai_spirit", "farms", {"difficulty": "hard"}, "another farm or a barricade too"),
        ("samurai_spirit", "farms", {"difficulty": "hard", "rules": "rulebook"}, "a barricade or a wound"),
        ("samurai_spirit", "family", {"difficulty": "heroic"}, "no bonuses"),
        ("samurai_spirit", "family", {"rules": "rulebook"}, "discards one of them"),
        ("condottiere", "spring", {"rules": "rulebook"}, "after a Drummer"),
        ("condottiere", "rules", {"num_players": 2, "bigger_kingdoms": True}, "6 regions, or with 5"),
        ("condottiere", "keep", {"hand_size": 7}, "up to 7 cards"),
    ],
)
def test_help_follows_the_options(name, topic, options, words):
    assert words in glossary(name, **options)[topic] and words not in glossary(name)[topic]


@pytest.mark.parametrize(
    ("name", "move", "topics"),
    [
        ("condottiere", "keep hand", ["keep hand"]),
        ("condottiere", "keep bishop", ["keep", "bishop"]),
        ("samurai_spirit", "hand left", ["hand left"]),  # And not the penalty called `left`.
        ("samurai_spirit", "add barricade", ["add barricade"]),
        ("samurai_spirit", "sink card 1", ["sink"]),
    ],
)
def test_a_move_gets_its_own_help(name, move, topics):
    assert topics_in(move, glossary(name)) == topics


@pytest.mark.parametrize("agent", ["heuristic", "random"])
def test_a_person_is_you_and_reads_no_code(name, agent):
    options = {"spare_tokens": True} if name == "samurai_spirit" else {}
    for game, action in islice(decisions(name, 5, agent, num_players=3, **options), 150):
        seat = game.current_seat
        session = Session(game, dict.fromkeys({0, 1, 2} - {seat}))
        moves = [move["words"] for move in legal_moves(game, page_view(game, seat, is_you=True))]
        news = [one.news[seat] for one in moments_of(session, game, action) if one.news]
        assert len(set(moves)) == len(moves) and all(words[0].isupper() for words in moves)
        assert news[0].startswith("You ")
        wrong = rf"[<>{{}}]|[ (]\+\d|None|eat {seat}|\b[Yy]ou (is|has|\w+[^s\W]s)\b"
        assert not re.search(wrong, " ".join(moves + news))


def test_the_table_says_what_matters():
    def words(game):
        return " ".join(shape.text for shape in game.canvas(0).shapes if isinstance(shape, Text))

    duel = sellsword.new_game("condottiere", 0, num_players=2, rules="rulebook", bigger_kingdoms=True)
    assert "Rulebook  ·  6 regions win, or 5 connected" in words(duel)
    village = words(sellsword.new_game("samurai_spirit", 0, samurai=["kanbei", "kyuzo"], difficulty="hard"))
    for part in (
        "House rules  ·  Hard",
        "Talent: ignore an odd card's penalties",
        "Kiai: discard 2 intruders",
    ):
        assert part in village


def moments(game, action):
    return moments_of(Session(game, dict.fromkeys(range(1, game.num_players))), game, action)


def test_a_rounds_end_holds_the_table_and_says_what_was_lost_and_why():
    game = position(
        "samurai_spirit",
        samurai=["kanbei", "kyuzo"],
        families=["barricade"],
        barricades=1,
        passed=[1],
        wounded=[1],
        intruders=["1 hat flames"],
        raiders=["1 hat intruder"],
        defences=[["4 hat", "3 doll"], ["2 doll"]],
    )
    held, after = moments(game, "pass")[:2]
    assert held.is_held and [one.table.view(0)["defences"][1] for one in (held, after)] == [["2 doll"], []]
    [highlight] = held.highlights[0]
    assert highlight.title == "Round 1 is over"
    assert highlight.lines == [
        "Kyuzo defended no hat, which costs 1 wound.",
        "You and Kyuzo defended no farm, which costs 2 farms.",
        "1 intruder had flames, which costs 1 barricade.",
        "Kyuzo turns into his animal.",
        "A family mends a barricade.",
    ]


def test_a_kiai_and_turning_animal_stand_out():
    game = (
        table("heihachi kyuzo", ["3 doll", "2 doll"], lines=[["4 hat", "1 doll"]], barricades=1)
        .play("fight")
        .game
    )
    assert moments(game, "confront")[0].highlights[0] == [("Kiai!", ["You may add a barricade."], None)]
    hurt = position(
        "samurai_spirit",
        samurai=["kanbei", "kyuzo"],
        phase="penalty",
        lines=[["3 doll wound flames"], []],
        wounded=[0],
        raiders=["3 doll"],
    )
    assert moments(hurt, "suffer penalty")[0].highlights[0][0].title == "You turn into your animal"


def test_each_rival_is_shown_a_battles_end_with_only_their_own_hand(serve):
    position = {"game": "condottiere", "options": {"num_players": 2}, "battle": "roma", "token": 1}
    hands = [["surrender", "mercenary 1"], ["heroine", "mercenary 1"]]
    game = sellsword.from_position({**position, "seat": 0, "hands": hands, "lines": [[], ["mercenary 2"]]})
    visitor = serve(f"condottiere --resume {write_saved_game(game, ['human', 'human'])}")
    visitor.do("take-over")
    visitor.do("move", action="play surrender")
    for seat, title in enumerate(["Seat 1 takes Roma", "You take Roma"]):
        frame = visitor.frame(seen=[0, None])  # Seat 1 comes to a page that has just been loaded.
        assert (frame["stage"], frame["highlights"][0]["title"]) == ("held", title)
        assert ("heroine" in frame["scenes"][0][0]) == (seat == 1)
        if seat == 0:  # Once one tab shows the cover, so does one that was left at the held table.
            assert [visitor.frame(at)["stage"] for at in (LATEST, frame["moment"])] == ["covered"] * 2
            visitor.do("take-over")


def test_marks_that_would_touch_take_different_rows():
    moves = [SimpleNamespace(number=number) for number in (50, 52, 90, 45, 58)]
    assert _lanes(moves, 100) == {50: 0, 52: 1, 90: 0, 45: 2, 58: 2}


def test_a_review_outlives_a_second_try(serve):
    record = finished("condottiere", 0, num_players=2, max_steps=12).record()
    write_json("over.json", record | {"players": [{"name": "human"}, {"name": "random"}]})
    visitor = serve("condottiere --resume over.json")
    old = {"game": visitor.game}
    step = visitor.send("step", {**old, "at": 3})
    for number, index in enumerate([3, 8], start=1):
        assert visitor.send("retry", {**old, "live": visitor.game, "at": index})[0] == 200
        second = saved(f"condottiere-{number}.json")
        assert (second["retried_at"], second["actions"][:index]) == (index, record["actions"][:index])
    assert visitor.send("step", {**old, "at": 3}) == step
    assert (
        "Back to the game" in visitor.send("review", query=f"{visitor.address.query}&game={old['game']}")[1]
    )
    for stale in ("begin", "retry"):
        status, words = visitor.send(stale, {**old, "at": 3})
        assert (status, "Another game has begun" in words) == (409, True)


def test_the_agents_on_offer_run_from_easy_to_hard_with_a_line_each(serve, name):
    hints = serve(name).send("")[1].partition('id="hints"')[2].partition("</select>")[0]
    offered = re.findall(r'value="([^"]+)" data-line=".+?"', hints)
    assert offered == [
        "random",
        "heuristic-v0",
        "search-v0:1000",
        "population-v0",
        "ppo-v2",
        "ppo-v2+lookahead-v1:300",
    ]
