"""The commands. Workflows load on first use, so that help appears at once."""
