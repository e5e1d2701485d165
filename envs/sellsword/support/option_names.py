"""The games' options, for editors and `help`. `python -m docs.generate` writes this file."""

from typing import Any

from typing_extensions import TypedDict


class GameOptions(TypedDict, total=False, extra_items=Any):  # type: ignore[call-arg]
    """The options of condottiere:
    - num_players=4: how many seats
    - max_steps=2000: decisions after which the game is truncated
    - rules='house': `house` or `rulebook`
    - hand_size=10: cards in a full hand, before the one for each region
    - deck={}: copies by card, for those that have fewer than in the box
    - bigger_kingdoms=False: a win by connected regions takes one more

    The options of samurai_spirit:
    - num_players=4: how many seats
    - max_steps=2000: decisions after which the game is truncated
    - rules='house': `house` or `rulebook`
    - difficulty='normal': `easy`, `normal`, `hard` or `heroic` (also `epic`)
    - samurai=None: a name for each seat; dealt at random if left out
    - spare_tokens=False: the absent samurai's tokens can be spent
    - barricades=None: how many the village starts with and can hold; by the difficulty if left out
    - plunderers=None: how many raiders the first round has; by the difficulty if left out
    """

    num_players: Any
    max_steps: Any
    rules: Any
    hand_size: Any
    deck: Any
    bigger_kingdoms: Any
    difficulty: Any
    samurai: Any
    spare_tokens: Any
    barricades: Any
    plunderers: Any
