"""Enrolled speakers: adding them, recognising them, and upkeep."""
