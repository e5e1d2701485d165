"""What runs any game: the registry, one table, many tables, and their stored forms."""
