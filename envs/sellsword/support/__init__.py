"""Plumbing that knows of no game."""
