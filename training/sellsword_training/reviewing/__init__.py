"""Judging the moves of recorded games by lookahead."""
