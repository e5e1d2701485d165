"""Which of the players that results and records name are the same, by what those stored of them."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress

from sellsword.agents.identity import one_name_each, told_apart, without_number
from sellsword.agents.names import parse
from sellsword.engine.records import Player, Record
from sellsword.support.checks import InputError
from sellsword.support.wording import as_utf8


def key_of(player: Player) -> Hashable:
    """A network is known by its hash, wherever its file lay. Any other player's name counts too."""
    name = player.name
    if player.sha256 and not player.source_sha256:
        with suppress(InputError):
            name = parse(without_number(name)).without_paths()
    return name, player.sha256, player.greedy, player.source_sha256


def with_one_name_each(records: Mapping[str, Record]) -> dict[str, Record]:
    """Several games, with their players renamed so that two share a name only if they are the same."""
    tables = [record.all_players for record in records.values()]
    names = iter(
        one_name_each([(as_utf8(one.name), _key_at(table, one)) for table in tables for one in table])
    )

    def renamed(player: Player) -> Player:
        return player.model_copy(update={"name": next(names)})

    def with_new_names(record: Record) -> Record:
        players = tuple(map(renamed, record.players))
        replaced = tuple(one.model_copy(update={"player": renamed(one.player)}) for one in record.replaced)
        return record.model_copy(update={"players": players, "replaced": replaced})

    return {game: with_new_names(record) for game, record in records.items()}


def _key_at(table: Sequence[Player], player: Player) -> Hashable:
    """`X #2` may be `X` in another evaluation. Its number counts unless hashes tell it from all its namesakes."""

    def unnumbered(one: Player) -> Hashable:
        return key_of(one.model_copy(update={"name": without_number(one.name)}))

    name = without_number(player.name)
    namesakes = [one for one in table if without_number(one.name) == name]
    by_hashes = told_apart((name, unnumbered(one)) for one in namesakes)
    return unnumbered(player) if set(by_hashes) == {one.name for one in namesakes} else key_of(player)
