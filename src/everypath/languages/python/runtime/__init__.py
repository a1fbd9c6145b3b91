"""One run of a test: its threads, their scheduler, and the record of what they touch."""
