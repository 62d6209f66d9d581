"""Simulated rooms, microphones, noises and codecs, for augmenting training data."""
