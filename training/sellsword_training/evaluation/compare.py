"""`compare`: which of two agents is the better, on the same deals."""

from __future__ import annotations

from dataclasses import replace
from typing import Unpack

from sellsword.agents.loading import AgentLike, Others, load_agent
from sellsword.kernel.spec import GameSpec
from sellsword.support.files import PathLike
from sellsword.support.keywords import listing_keywords
from sellsword.support.option_names import GameOptions
from sellsword_training.evaluation.evaluate import (
    check_greedy,
    folder_for_records,
    heading,
    make_match,
    players_of,
    summarise,
    wins_by_deal,
)
from sellsword_training.evaluation.playing.dispatch import play_matches
from sellsword_training.evaluation.results import Comparison
from sellsword_training.evaluation.statistics import deals_to_settle, paired_difference


@listing_keywords(GameOptions)
def compare(
    game: str | GameSpec,
    a: AgentLike,
    b: AgentLike,
    against: Others = None,
    teammates: Others = None,
    games: int = 2000,
    seed: int = 0,
    greedy: bool = False,
    threads: int | None = None,
    records: PathLike | None = None,
    ray: str | None = None,
    positions: PathLike | None = None,
    keep: PathLike | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> Comparison:
    """Evaluate `a` and `b` in the same seats of the same deals, and take the difference deal by deal.

    The arguments are those of `evaluate`. Each agent plays `games`, and has a folder of its own in `records`.
    """
    first = make_match(game, a, against, teammates, games, seed, greedy, options, positions)
    second = replace(first, agent=load_agent(b, first.spec, greedy))
    agents = [first.agent, second.agent, *first.others]
    check_greedy(agents, greedy)
    with folder_for_records(records, keep) as folder:
        if folder:
            first, second = replace(first, records=folder / "a"), replace(second, records=folder / "b")
        rows_a, rows_b = play_matches([first, second], threads, ray, keep, progress)
    player_a, player_b, *others = players_of(agents)
    gains = (wins_by_deal(first, rows_a) - wins_by_deal(second, rows_b)).mean(axis=1)
    difference, bounds = paired_difference(gains)
    deals = deals_to_settle(gains)
    return Comparison(
        **heading(first, greedy, agents),
        a=summarise(first, rows_a, greedy, [player_a, *others]),
        b=summarise(second, rows_b, greedy, [player_b, *others]),
        difference=difference,
        difference_ci=bounds,
        games_to_settle=deals and deals * first.games_per_deal,
    )
