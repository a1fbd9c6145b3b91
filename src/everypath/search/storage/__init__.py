"""What a search saves."""
