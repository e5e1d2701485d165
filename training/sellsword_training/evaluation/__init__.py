"""Matches, tournaments, the benchmark suite and their statistics. Nothing here needs torch."""
