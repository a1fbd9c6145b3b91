"""A search over states, for tests whose schedules are too many and whose states are few."""
