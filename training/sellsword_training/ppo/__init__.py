"""Self-play PPO: read algorithm.py first. It knows of no run folders, clocks or processes."""
