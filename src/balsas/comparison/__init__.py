"""Comparing recordings: `compare`, `score`, `evaluate` and `embed`."""
