"""Recipes: their settings, and how a request becomes one. Nothing here needs torch."""
