"""Takes a plan and gives back a run, always from the same initial state."""
