"""Self-play PPO. This is the only package that imports torch."""
