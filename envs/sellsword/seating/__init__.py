"""Agents at tables: who plays each seat, and how their moves are played."""
