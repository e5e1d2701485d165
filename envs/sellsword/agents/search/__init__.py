"""Agents that search in imagined worlds."""
