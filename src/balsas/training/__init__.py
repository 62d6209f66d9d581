"""Fitting systems to a population, and rebuilding the shipped parameters."""
