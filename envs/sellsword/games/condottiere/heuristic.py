"""`heuristic-v0`: win a battle as cheaply as possible, and leave it when it costs more than it is worth.

It reads only the acting seat's hand and what is public. Once released, its choices never change.
"""

from sellsword.games.condottiere import conquest, derived, hands, lines
from sellsword.games.condottiere.actions import Action
from sellsword.games.condottiere.cards import KINDS, MERCENARIES, PRINTED, Card
from sellsword.games.condottiere.italy import NEIGHBOURS, REGIONS
from sellsword.games.condottiere.table import Phase, Season, Table
from sellsword.kernel import NONE, Row, bit, has, lookup, lowest, rule

# What each card is worth in a later battle, in points of strength.
WORTH: Row[float] = lookup([1, 2, 3, 4, 5, 6, 9.5, 11, 1.5, 7, 6, 3.5, 6, 2, 8])

ALL_IN = 1000.0


@rule
def heuristic(table: Table) -> int:
    seat, phase = table.seat, table.phase
    if phase == Phase.PLAY:
        card = _card_to_play(table, seat)
        return Action.PASS if card == NONE else Action.PLAY + card
    if phase == Phase.ATTACK:
        return Action.ATTACK + _region_to_attack(table, seat)
    if phase == Phase.TAKE_BACK:
        card = _mercenary_to_take_back(table, seat)
        return Action.TAKE_BACK_NONE if card == NONE else Action.TAKE_BACK + card
    if phase == Phase.POPE:
        region = _region_to_protect(table, seat)
        return Action.POPE_OFF if region == NONE else Action.POPE + region
    if phase == Phase.DISCARD:
        useless = not hands.holds_mercenary(table, seat) and table.hand[seat, Card.HEROINE] == 0
        return Action.DISCARD_HAND if useless and _rivals_hold_cards(table, seat) else Action.KEEP_HAND
    card = _card_to_keep(table, seat)
    return Action.KEEP_NO_MORE if card == NONE else Action.KEEP + card


# The map


@rule
def _region_value(table: Table, seat: int, region: int) -> float:
    """What `region` adds to a seat's chances: a larger group, and room for it to grow."""
    if conquest.would_win(table, seat, region):
        return 100.0
    value = 10 * table.group_with[seat, region]
    neighbours = NEIGHBOURS[region]
    while neighbours:  # One that is owned has no group to give.
        value += table.group_with[seat, lowest(neighbours)]
        neighbours -= bit(lowest(neighbours))
    return float(value)


@rule
def _threat(table: Table, seat: int, region: int) -> float:
    """The most that `region` is worth to a rival."""
    threat = 0.0
    for rival in range(table.num_players):
        if rival != seat:
            threat = max(threat, _region_value(table, rival, region))
    return threat


@rule
def _region_to_attack(table: Table, seat: int) -> int:
    """With the best hand, grow or block. With a weak one, offer the region that helps rivals least."""
    rival_cards = 0
    for rival in range(table.num_players):
        if rival != seat:
            rival_cards = max(rival_cards, table.hand_size[rival])
    worth = _hand_worth(table, seat)
    odds = (worth + 1) / (worth + 4.0 * rival_cards + 1)
    best, best_score = NONE, -ALL_IN
    for region in range(REGIONS):
        if conquest.can_attack(table, region):
            score = odds * _region_value(table, seat, region) + (odds - 0.7) * _threat(table, seat, region)
            if score > best_score:
                best, best_score = region, score
    return best


@rule
def _region_to_protect(table: Table, seat: int) -> int:
    best, best_score = NONE, 0.0
    for region in range(REGIONS):
        if conquest.can_hold_pope(table, region):
            score = _threat(table, seat, region) - _region_value(table, seat, region)
            if score > best_score:
                best, best_score = region, score
    return best


# A battle


@rule
def _card_to_play(table: Table, seat: int) -> int:
    """A card, or NONE to pass."""
    lead = lines.lead(table, seat)
    if lead > 0:
        return _hold_the_lead(table, seat, lead)
    card = _card_to_catch_up(table, seat, lead)
    return _retreat(table, seat) if card == NONE else card


@rule
def _hold_the_lead(table: Table, seat: int, lead: int) -> int:
    hand = table.hand[seat]
    pursuit = _pursuit(table, seat)
    if pursuit == NONE:
        if hand[Card.SCARECROW] and _mercenary_to_take_back(table, seat) != NONE:
            return Card.SCARECROW
        return _courtesan_for_token(table, seat)
    if hand[Card.SURRENDER]:
        return Card.SURRENDER
    decisive = _stake(table, seat) == ALL_IN
    if pursuit < table.strength[seat] and not decisive:
        return NONE
    # A pass can't be taken back, so stay in with the card that costs least.
    best, best_cost = NONE, ALL_IN
    for card in range(KINDS):
        gain = _gain(table, seat, card, lead)
        cost = WORTH[card] - 0.3 * gain
        if hand[card] and lead + gain > 0 and cost < best_cost:
            best, best_cost = card, cost
    return best


@rule
def _retreat(table: Table, seat: int) -> int:
    if table.hand[seat, Card.SCARECROW] and _mercenary_to_take_back(table, seat) >= Card.MERCENARY_3:
        return Card.SCARECROW
    return _courtesan_for_token(table, seat)


@rule
def _courtesan_for_token(table: Table, seat: int) -> int:
    """Play one if that wins the token from another seat's Courtesans, or from the likely winner."""
    most = 0
    for rival in range(table.num_players):
        if rival != seat:
            most = max(most, table.line[rival, Card.COURTESAN])
    own = table.line[seat, Card.COURTESAN]
    has_token = own > most or (own == most and lines.lead(table, seat) > 0)
    return Card.COURTESAN if not has_token and own + table.hand[seat, Card.COURTESAN] > most else NONE


@rule
def _mercenary_to_take_back(table: Table, seat: int) -> int:
    """The best Mercenary that the line can spare, or NONE."""
    lead = lines.lead(table, seat)
    if lead <= 0:
        spare = 1000 if _card_to_catch_up(table, seat, lead) == NONE else 0
    else:
        spare = table.strength[seat] - max(_pursuit(table, seat), table.strength[seat] - lead)
    for card in range(MERCENARIES - 1, -1, -1):
        strength = lines.card_strength(table, card, table.season, lines.has_drummer(table, seat))
        if table.line[seat, card] and strength < spare:
            return card
    return NONE


@rule
def _stake(table: Table, seat: int) -> float:
    """How many points of cards this battle is worth. It is all of them when the game hangs on it."""
    if table.finalists or not _rivals_hold_cards(table, seat):
        return ALL_IN
    for other in range(table.num_players):
        could_win = conquest.would_win(table, other, table.battle)
        if could_win and (not has(table.passed, other) or lines.lead(table, other) > 0):
            return ALL_IN
    return 8.0 + 6.0 * table.group_with[seat, table.battle]


@rule
def _card_to_catch_up(table: Table, seat: int, lead: int) -> int:
    """The cheapest card that takes the lead, or else the one that comes closest.

    It is NONE unless the hand can make up the deficit, at a price that the region is worth.
    """
    stake, hand = _stake(table, seat), table.hand[seat]
    best, best_score, affordable, reach, mercenaries = NONE, -ALL_IN, False, 0, 0
    for card in range(Card.SCARECROW):  # The cards from there on change no strength.
        gain = _gain(table, seat, card, lead)
        if gain > 0:
            score = 100 - WORTH[card] + 0.3 * gain if lead + gain > 0 else gain - 0.3 * WORTH[card]
            best, best_score = card if score > best_score else best, max(score, best_score)
            affordable |= lead + gain > 0 and WORTH[card] <= stake
            reach += gain * (hand[card] if PRINTED[card] else 1)
            if card < MERCENARIES:
                mercenaries += gain * hand[card]
    if hand[Card.DRUMMER] and not lines.has_drummer(table, seat):
        reach += mercenaries
    return best if affordable or (lead + reach > 0 and -lead < stake) else NONE


@rule
def _pursuit(table: Table, seat: int) -> int:
    """The strength that rivals who can still play are likely to reach, or NONE if none can."""
    pursuit = NONE
    for rival in range(table.num_players):
        held = table.hand_size[rival]
        if rival != seat and held and not has(table.passed, rival):
            pursuit = max(pursuit, table.strength[rival] + 8 + 2 * held)
    return pursuit


@rule
def _gain(table: Table, seat: int, card: int, lead: int) -> int:
    """What a held `card` adds to `lead`, leaving aside that Spring's bonus may move to other Mercenaries."""
    if not table.hand[seat, card]:
        return 0
    if card < MERCENARIES:
        return lines.card_strength(table, card, table.season, lines.has_drummer(table, seat))
    if card < Card.DRUMMER or card > Card.BISHOP:
        return PRINTED[card]
    return _lead_after(table, seat, card, lead) - lead


@rule
def _lead_after(table: Table, seat: int, card: int, lead: int) -> int:
    """Of a Drummer, a season or a Bishop."""
    if card == Card.DRUMMER:
        added = derived.line_strength(table, seat, table.season, True) - table.strength[seat]
        return lead + added
    best_rival = 0
    for other in range(table.num_players):
        if other != seat:
            best_rival = max(best_rival, _strength_after(table, other, card))
    return _strength_after(table, seat, card) - best_rival


@rule
def _strength_after(table: Table, seat: int, card: int) -> int:
    """Of a season or a Bishop."""
    drummer = lines.has_drummer(table, seat)
    if card != Card.BISHOP:
        return derived.line_strength(
            table, seat, (Season.WINTER if card == Card.WINTER else Season.SPRING).value, drummer
        )
    if table.highest == NONE:
        return table.strength[seat]
    each = lines.card_strength(table, table.highest, table.season, drummer)
    return table.strength[seat] - table.line[seat, table.highest] * each


# The hand


@rule
def _hand_worth(table: Table, seat: int) -> float:
    worth = 0.0
    for card in range(KINDS):
        worth += table.hand[seat, card] * WORTH[card]
    return worth


@rule
def _rivals_hold_cards(table: Table, seat: int) -> bool:
    for rival in range(table.num_players):
        if rival != seat and table.hand_size[rival]:
            return True
    return False


@rule
def _card_to_keep(table: Table, seat: int) -> int:
    """The best card that beats an average draw, or NONE."""
    best, best_worth = NONE, 4.5
    for card in range(KINDS):
        if hands.can_keep(table, seat, card) and WORTH[card] > best_worth:
            best, best_worth = card, WORTH[card]
    return best
