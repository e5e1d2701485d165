"""Playing in a browser: the form that starts a game, the game under way, and the server."""
