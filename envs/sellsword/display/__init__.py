"""A game in words and pictures. It gets views and moves, and never a table."""
