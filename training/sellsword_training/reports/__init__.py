"""Results for people to read: tables, learning curves, scores and the HTML page."""
