"""The big moments: a Kiai, turning animal, and the end of a round, with what was lost and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sellsword.games.samurai_spirit.cards import SYMBOL_NAMES
from sellsword.games.samurai_spirit.glossary import ABILITIES
from sellsword.games.samurai_spirit.narration import narrate_report
from sellsword.kernel import Facts, Highlight, Move, Report
from sellsword.support.wording import capitalised, counted, joined, said_of, sentence

_TURNS_ANIMAL, _LAST_WOUND = 2, 4
_LOSSES = {
    "wounded": ("wound",),
    "barricade lost": ("barricade",),
    "farm lost": ("farm",),
    "family lost": ("family", "families"),
}


def highlights(before: Facts, move: Move, reports: Sequence[Report]) -> list[Highlight]:
    events = [event for event, *_ in reports]
    end = events.index("round over") if "round over" in events else len(events)
    found = [*_of_a_turn(before, reports[:end])]
    if reports[end:]:
        lines = [*_losses(before, reports[end:]), *_news(before, reports[end:])]
        found.append(Highlight(f"Round {before['round']} is over", lines, holds_at="round over"))
    return found


def _of_a_turn(before: Facts, reports: Sequence[Report]) -> Iterator[Highlight]:
    animals = set(before["animal"])
    for report in reports:
        match report:
            case "kiai", seat:
                power = ABILITIES[before["samurai"][seat]][2 if seat in animals else 1]
                yield Highlight("Kiai!", [sentence(said_of(_name(before, seat), f"may {power}"))])
            case "wounded", seat, wounds if wounds == _TURNS_ANIMAL:
                animals.add(seat)
                yield Highlight(_turns_animal(before, seat), ["A higher Kiai value, and a stronger power."])
            case _ if _is_fatal(report):
                yield Highlight("The village falls", [narrate_report(before, report)])


def _losses(before: Facts, reports: Sequence[Report]) -> list[str]:
    """A line for each cause, with all that it cost."""
    causes: dict[str, list[int]] = defaultdict(list)
    costs: dict[str, Counter[str]] = defaultdict(Counter)
    for event, *facts in reports:
        if event in ("undefended", "flames"):
            cause = SYMBOL_NAMES[facts[1]] if event == "undefended" else event
            causes[cause].append(facts[0])
        elif event in _LOSSES:
            costs[cause][event] += 1

    def why(cause: str) -> str:
        if cause == "flames":
            return f"{counted(len(causes[cause]), 'intruder')} had flames"
        return f"{joined(_name(before, seat) for seat in causes[cause])} defended no {cause}"

    def cost(cause: str) -> str:
        return joined(counted(number, *_LOSSES[event]) for event, number in costs[cause].items())

    return [sentence(f"{why(cause)}, which costs {cost(cause)}") for cause in causes] or ["Nothing is lost."]


def _news(before: Facts, reports: Sequence[Report]) -> Iterator[str]:
    for report in reports:
        match report:
            case "wounded", seat, wounds if wounds == _TURNS_ANIMAL:
                yield f"{_turns_animal(before, seat)}."
            case ("family heals", _, 1) | ("family mends" | "family drives off" | "victory", *_):
                yield narrate_report(before, report)
            case _ if _is_fatal(report):
                yield narrate_report(before, report)


def _is_fatal(report: Report) -> bool:
    event, *facts = report
    return (
        facts[1] == _LAST_WOUND
        if event == "wounded"
        else event in ("farm lost", "family lost") and not facts[0]
    )


def _turns_animal(view: Facts, seat: int) -> str:
    return capitalised(said_of(_name(view, seat), "turn<s> into <his|your> animal"))


def _name(view: Facts, seat: int) -> str:
    return "you" if seat == view.get("you") else str(view["samurai"][seat].title())
