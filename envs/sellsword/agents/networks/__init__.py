"""Agents that play by a policy network, without torch."""
