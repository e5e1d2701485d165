"""People and games: playing in a terminal, and replaying records."""
