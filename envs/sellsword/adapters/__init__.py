"""The PettingZoo and Gymnasium interfaces. One adapter of each kind serves all games."""
