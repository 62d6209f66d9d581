"""Trained systems: methods joined to their back ends, stored and used for scoring."""
