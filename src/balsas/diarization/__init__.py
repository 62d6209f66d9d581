"""Who spoke when, within one channel."""
