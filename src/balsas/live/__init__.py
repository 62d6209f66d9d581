"""Following a call as it arrives: a running decision, watch-lists, and a change of speaker."""
