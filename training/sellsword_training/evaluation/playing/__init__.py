"""Playing an evaluation's games: on threads or a cluster, and on from a file after a stop."""
