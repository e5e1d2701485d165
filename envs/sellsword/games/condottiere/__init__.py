"""Condottiere, by Dominique Ehrhard and Duccio Vitale: 2 to 6 seats fight for the regions of Italy."""

from sellsword.games.condottiere import (
    actions,
    choices,
    drawing,
    events,
    glossary,
    heuristic,
    highlights,
    knowledge,
    narration,
    observation,
    position,
    rewinding,
    rules,
    rules_text,
    table,
    view,
)
from sellsword.games.condottiere.italy import BORDERS, REGION_NAMES
from sellsword.kernel import GameSpec, SeatTokens

__all__ = ["BORDERS", "REGION_NAMES", "SPEC"]

SPEC = GameSpec(
    name="condottiere",
    actions=actions.ACTIONS,
    secrets=actions.SECRETS,
    options=table.Options,
    table=table.Table,
    observation=observation.Observation,
    seat_tokens=SeatTokens("seated"),
    set_up=rules.set_up,
    offer_actions=rules.offer_actions,
    apply=rules.apply,
    observe=observation.observe,
    resample=knowledge.resample,
    rewind=rewinding.rewind,
    heuristic=heuristic.heuristic,
    position=position.Position,
    view=view.view,
    describe=view.describe,
    outcome=view.outcome,
    opening=view.opening,
    events=events.EVENTS,
    draw=drawing.draw,
    draw_narrow=drawing.draw_narrow,
    narrate=narration.narrate,
    narrate_report=narration.narrate_report,
    highlights=highlights.highlights,
    phrase=choices.phrase,
    annotate=choices.annotate,
    prompt=choices.prompt,
    rules_text=rules_text.rules_text,
    glossary=glossary.glossary,
    guide=glossary.guide,
)
