"""Runs from start to end: one, a sweep of many, or a best response."""
