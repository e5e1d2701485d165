"""The command that says what there is."""

from sellsword_training.cli.output import show_sheets


def list_all() -> None:
    """Show the games, their options and agents, the recipes and the suites."""
    from sellsword.adapters.registration import gymnasium_id
    from sellsword.agents.names import built_in_agents
    from sellsword.engine.registry import GAMES
    from sellsword_training.evaluation.formatting import Sheet
    from sellsword_training.evaluation.suite import suite_names
    from sellsword_training.recipe_files import recipe_names

    sheets = []
    for spec in GAMES.values():
        seats, fields = spec.options.seats, spec.options.model_fields
        rows = [
            ("ids", f"sellsword/{spec.id} (PettingZoo), {gymnasium_id(spec)} (Gymnasium)"),
            ("agents", ", ".join(built_in_agents(spec))),
            *((f"{name}={field.default}", field.description or "") for name, field in fields.items()),
        ]
        kind = "co-operative" if spec.cooperative else "competitive"
        sheets.append(Sheet(f"{spec.name}: {kind}, {seats[0]} to {seats[-1]} seats", rows))
    sheets.append(Sheet("Recipes", [(name,) for name in recipe_names()]))
    sheets.append(Sheet("Suites", [(name,) for name in suite_names()]))
    show_sheets(sheets)
