"""Finished work as tables: runs, experiments over their seeds, and what happened in games."""
