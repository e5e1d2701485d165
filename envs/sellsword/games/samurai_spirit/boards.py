"""A samurai's board: his combat line, his defences and the talents that he can use."""

from sellsword.games.samurai_spirit import derived, village
from sellsword.games.samurai_spirit.cards import SYMBOL, VALUE, Penalty
from sellsword.games.samurai_spirit.samurai import KIAI_VALUE, Samurai
from sellsword.games.samurai_spirit.table import Table
from sellsword.kernel import NONE, bit, clockwise, has, piles, report, rule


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
def neighbour(table: Table, seat: int, on_the_left: bool) -> int:
    return left_of(table, seat) if on_the_left else right_of(table, seat)


@rule
def next_in(table: Table, seat: int) -> int:
    """The next samurai to the left who has not passed."""
    seat = left_of(table, seat)
    while not is_in(table, seat):
        seat = left_of(table, seat)
    return seat


@rule
def kiai_value(table: Table, seat: int) -> int:
    return KIAI_VALUE[table.samurai[seat], 1 if table.animal[seat] else 0]


@rule
def room(table: Table, seat: int) -> int:
    """How far his line is below his Kiai value. It is negative when he is over."""
    return kiai_value(table, seat) - table.total[seat]


@rule
def last_card(table: Table, seat: int) -> int:
    return piles.top_or_none(table.line[seat])


@rule
def confront(table: Table, seat: int, card: int) -> None:
    over = goes_over(table, seat, VALUE[card])
    add_to_line(table, seat, card)
    if over:
        village.lose_barricade(table)


@rule
def goes_over(table: Table, seat: int, value: int) -> bool:
    """Whether a card of this value takes his line beyond his Kiai value."""
    return 0 <= room(table, seat) < value


@rule
def add_to_line(table: Table, seat: int, card: int) -> None:
    piles.push(table.line[seat], card)
    derived.note_line(table, seat, card, 1)
    report("line", seat, table.total[seat], kiai_value(table, seat))


@rule
def take_from_line(table: Table, seat: int, place: int) -> int:
    card = piles.remove(table.line[seat], place)
    derived.note_line(table, seat, card, -1)
    report("line", seat, table.total[seat], kiai_value(table, seat))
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
    return own_talent(table, seat) | (table.borrowed if seat == table.owner else 0)


@rule
def own_talent(table: Table, seat: int) -> int:
    return bit(piles.card_at(table.samurai, seat))


@rule
def tokens_held(table: Table, seat: int) -> int:
    """A bit for the talent of each other samurai whose token he holds."""
    held = 0
    for lender, holder in enumerate(table.token_at):
        talent = own_talent(table, lender)
        held |= talent if holder == seat else 0
    return held & ~own_talent(table, seat)


@rule
def hands_on(usable: int, card: int) -> bool:
    return has(usable, Samurai.DAISUKE if VALUE[card] % 2 else Samurai.HEIHACHI)


@rule
def ignores(usable: int, card: int) -> bool:
    return has(usable, Samurai.KANBEI if VALUE[card] % 2 else Samurai.GOROBEI)


@rule
def can_discard(table: Table, seat: int, card: int) -> bool:
    """Kyuzo's talent: the card's value is already in the line."""
    return has(talents(table, seat), Samurai.KYUZO) and table.line_values[seat, VALUE[card] - 1] > 0
