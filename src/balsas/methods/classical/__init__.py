"""The classical models of a speaker's frames, for free text."""
