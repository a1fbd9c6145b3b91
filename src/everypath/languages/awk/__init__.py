"""AWK: a parser, and counters that run on whichever awk the user has."""
