"""The import system in a run: module locks, loading, and imports that were made ahead of it."""
