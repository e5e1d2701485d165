"""For users of stock Stable-Baselines3."""
