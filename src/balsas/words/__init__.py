"""The `word-frequency` method, which compares speakers by their transcripts."""
