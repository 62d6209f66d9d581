"""Looking at one recording: `inspect` and `diarize`, and their pictures."""
