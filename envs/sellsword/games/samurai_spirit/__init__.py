"""Samurai Spirit, by Antoine Bauza: 2 to 7 seats hold a village together against three rounds of raiders."""

from sellsword.games.samurai_spirit import (
    actions,
    drawing,
    glossary,
    heuristic,
    knowledge,
    narration,
    observation,
    position,
    progress,
    rules,
    table,
    view,
)
from sellsword.kernel import GameSpec

SPEC = GameSpec(
    name="samurai_spirit",
    cooperative=True,
    actions=actions.ACTIONS,
    options=table.Options,
    table=table.Table,
    observation=observation.Observation,
    set_up=rules.set_up,
    offer_actions=rules.offer_actions,
    apply=rules.apply,
    observe=observation.observe,
    resample=knowledge.resample,
    heuristic=heuristic.heuristic,
    progress=progress.progress,
    stage=progress.stage,
    position=position.Position,
    view=view.view,
    describe=view.describe,
    outcome=view.outcome,
    draw=drawing.draw,
    narrate=narration.narrate,
    narrate_report=narration.narrate_report,
    annotate=narration.annotate,
    glossary=glossary.GLOSSARY,
)
