"""Rewrites functions so that they call the hooks, and swaps the result into the live ones."""
