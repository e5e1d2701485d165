"""Self-play PPO: the algorithm alone, which knows of no files, clocks or processes."""
