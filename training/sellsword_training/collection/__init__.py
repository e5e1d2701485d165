"""Playing games to learn from, with each seat's own credit. Nothing here needs torch."""
