"""Voiceprints that last: the SQLite file, its indexes, and the search through them."""
