"""Finds or makes the function to explore."""
