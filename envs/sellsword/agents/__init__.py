"""Agents: what one is, what a name means, and the built-in ones."""
