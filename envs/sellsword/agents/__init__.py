"""Agents: the protocol, the built-in ones, and checkpoints that run without torch."""
