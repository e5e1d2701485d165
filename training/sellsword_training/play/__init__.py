"""People and games: playing in a terminal or a browser, and replaying records."""
