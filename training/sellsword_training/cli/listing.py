"""The command that says what there is."""

from sellsword_training.cli.output import show_tables


def list_all() -> None:
    """Show the games, their options and agents, the recipes and the suites."""
    from sellsword.adapters.registration import gymnasium_id
    from sellsword.agents.versions import built_in_agents
    from sellsword.engine.registry import GAMES, newest_games
    from sellsword_training.evaluation.suite import suite_names
    from sellsword_training.recipes.request import recipe_names
    from sellsword_training.reports.tables import TextTable

    tables = []
    for spec in sorted(GAMES.values(), key=lambda spec: (spec.name, spec.version)):
        seats, fields = spec.options.seats, spec.options.model_fields
        rows = [
            ("names", f"{spec.id}, {spec.name}" if newest_games()[spec.name] is spec else spec.id),
            ("ids", f"sellsword/{spec.id} (PettingZoo), {gymnasium_id(spec)} (Gymnasium)"),
            ("agents", ", ".join(built_in_agents(spec))),
            *((f"{name}={field.default}", field.description or "") for name, field in fields.items()),
        ]
        kind = "co-operative" if spec.cooperative else "competitive"
        tables.append(TextTable(f"{spec.id}: {kind}, {seats[0]} to {seats[-1]} seats", rows))
    tables.append(TextTable("Recipes", [(name,) for name in recipe_names()]))
    tables.append(TextTable("Suites", [(name,) for name in suite_names()]))
    show_tables(tables)
