"""Coverage data."""
