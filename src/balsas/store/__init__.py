"""Persistent voiceprints: the SQLite file, its indexes, and search."""
