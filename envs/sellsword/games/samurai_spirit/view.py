"""What a seat knows, as plain data and as text."""

from sellsword.games.samurai_spirit import boards, village
from sellsword.games.samurai_spirit.cards import CARD_NAMES
from sellsword.games.samurai_spirit.position import BACKS, CAUSES, FAMILY_NAMES, seen_by_all, spell_out
from sellsword.games.samurai_spirit.progress import rounds_survived
from sellsword.games.samurai_spirit.samurai import SAMURAI_NAMES
from sellsword.games.samurai_spirit.table import ROUNDS, Table
from sellsword.kernel import Facts, piles
from sellsword.kernel.position import name_or_none
from sellsword.kernel.record import frozen


def view(table: Table, seat: int) -> Facts:
    table = frozen(table)
    seats = range(table.num_players)
    raiders, intruders = piles.top_first(table.raiders), piles.top_first(table.intruders)
    face_up, seen = table.face_up.tolist(), table.seen.tolist()
    return {
        **seen_by_all(table),
        "farms": spell_out(sorted(piles.top_first(table.farms)), BACKS),
        "families": spell_out(sorted(piles.top_first(table.families)), FAMILY_NAMES),
        "raiders": _as_seen(raiders, face_up),
        "intruders": _as_seen(intruders, face_up),
        "seen_face_down": spell_out(
            sorted(card for card in raiders + intruders if seen[card] and not face_up[card])
        ),
        "unseen_count": int(table.unseen),
        "most_barricades": int(village.most_barricades(table)),
        "totals": table.total.tolist()[: len(seats)],
        "kiai_values": [int(boards.kiai_value(table, other)) for other in seats],
    }


def _as_seen(stack: list[int], face_up: list[bool]) -> list[str | None]:
    return [CARD_NAMES[card] if face_up[card] else None for card in stack]


def opening(table: Table) -> Facts:
    return {"samurai": spell_out(piles.bottom_first(table.samurai), SAMURAI_NAMES)}


def outcome(table: Table) -> Facts:
    return {
        "rounds_survived": int(rounds_survived(table)),
        "cause": name_or_none(CAUSES, table.cause),
        "score": village.score(table) if table.winners else None,
    }


def describe(facts: Facts) -> str:
    heading = [
        f"Round {facts['round']} of {ROUNDS}",
        f"barricades {facts['barricades']}/{facts['most_barricades']}",
        f"farms {len(facts['farms'])}",
        f"families {len(facts['families'])}",
        f"raiders {_stack(facts['raiders'])}",
        f"intruders {_stack(facts['intruders'])}",
    ]
    seats = [line for seat in range(len(facts["lines"])) for line in _describe_seat(facts, seat)]
    families = f"Families left: {', '.join(facts['families']) or '-'}"
    spare = [f"Spare tokens: {', '.join(facts['spare']).title()}"] if facts["spare"] else []
    card = f" [{facts['card']}]" if facts["card"] else ""
    decision = [] if facts["to_act"] is None else [f"Decision: {facts['phase']}{card}"]
    return "\n".join([" | ".join(heading), *seats, families, *spare, *decision])


def _describe_seat(facts: Facts, seat: int) -> list[str]:
    holder = facts["token_at"][seat]
    own_turn = seat == facts["owner"]
    notes = [
        facts["samurai"][seat].title(),
        *(state for state in ("animal", "wounded", "passed") if seat in facts[state]),
        *([f"token with seat {holder}"] if holder != seat else []),
        *(f"talent of {name.title()}" for name in facts["borrowed"] if own_turn),
        *(facts["restrictions"] if own_turn else []),
    ]
    line = " ".join(f"[{name}]" for name in facts["lines"][seat])
    return [
        f"{'>' if seat == facts['to_act'] else ' '} Seat {seat}: {', '.join(notes)}",
        f"    defended: {', '.join(name.split()[1] for name in facts['defences'][seat]) or '-'}",
        f"    line ({facts['totals'][seat]} of {facts['kiai_values'][seat]}): {line or '-'}",
    ]


def _stack(cards: list[str | None]) -> str:
    known = [f"{depth}: [{name}]" for depth, name in enumerate(cards, start=1) if name]
    return f"{len(cards)} ({', '.join(known)})" if known else str(len(cards))
