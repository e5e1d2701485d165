"""A samurai's board: his combat line, his defences and the talents that he can use."""

from sellsword.games.samurai_spirit import village
from sellsword.games.samurai_spirit.cards import SYMBOL, VALUE, Penalty
from sellsword.games.samurai_spirit.samurai import KIAI_VALUE, Samurai
from sellsword.games.samurai_spirit.table import SEATS, Table
from sellsword.kernel import NONE, bit, clockwise, has, piles, rule


@rule
def is_in(table: Table, seat: int) -> bool:
    """Whether he has not passed in this round."""
    return not has(table.passed, seat)


@rule
def left_of(table: Table, seat: int) -> int:
    return clockwise(table, seat, 1)


@rule
def right_of(table: Table, seat: int) -> int:
    return clockwise(table, seat, table.num_players - 1)


@rule
def room(table: Table, seat: int) -> int:
    """How far his line is below his Kiai value. It is negative when he is over."""
    return KIAI_VALUE[table.samurai[seat], 1 if table.animal[seat] else 0] - table.total[seat]


@rule
def last_card(table: Table, seat: int) -> int:
    return piles.peek(table.line[seat], 0) if piles.size(table.line[seat]) else NONE


@rule
def confront(table: Table, seat: int, card: int) -> None:
    goes_over = 0 <= room(table, seat) < VALUE[card]
    piles.push(table.line[seat], card)
    table.total[seat] += VALUE[card]
    if goes_over:
        village.lose_barricade(table)


@rule
def take_from_line(table: Table, seat: int, place: int) -> int:
    card = piles.remove(table.line[seat], place)
    table.total[seat] -= VALUE[card]
    return card


@rule
def take_last(table: Table, seat: int) -> int:
    return take_from_line(table, seat, piles.size(table.line[seat]) - 1)


@rule
def is_bound(table: Table, seat: int, penalty: int) -> bool:
    """A penalty binds only the samurai whose turn it is."""
    return seat == table.owner and has(table.restrictions, penalty)


@rule
def slot_is_empty(table: Table, seat: int, card: int) -> bool:
    return SYMBOL[card] != NONE and table.defence[seat, SYMBOL[card]] == NONE


@rule
def can_defend(table: Table, seat: int, card: int) -> bool:
    return slot_is_empty(table, seat, card) and not is_bound(table, seat, Penalty.NO_DEFEND)


@rule
def talents(table: Table, seat: int) -> int:
    """A bit for each talent that he can use now."""
    if is_bound(table, seat, Penalty.NO_TALENT):
        return 0
    return bit(table.samurai[seat]) | (table.borrowed if seat == table.owner else 0)


@rule
def tokens_held(table: Table, seat: int) -> int:
    """A bit for the talent of each other samurai whose token he holds."""
    held = 0
    for lender in range(SEATS):  # A fixed bound compiles to straight code.
        held |= bit(table.samurai[lender]) if table.token_at[lender] == seat else 0
    return held & ~bit(table.samurai[seat])


@rule
def hands_on(usable: int, card: int) -> bool:
    return has(usable, Samurai.DAISUKE if VALUE[card] % 2 else Samurai.HEIHACHI)


@rule
def ignores(usable: int, card: int) -> bool:
    return has(usable, Samurai.KANBEI if VALUE[card] % 2 else Samurai.GOROBEI)


@rule
def can_discard(table: Table, seat: int, card: int) -> bool:
    """Kyuzo's talent: the card's value is already in the line."""
    if has(talents(table, seat), Samurai.KYUZO):
        for place in range(piles.size(table.line[seat])):
            if VALUE[table.line[seat, place]] == VALUE[card]:
                return True
    return False
