"""A vector environment and an importer, for users of stock Stable-Baselines3."""
