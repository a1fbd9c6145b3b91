"""Java: a probe in a JVM makes the runs, and this package talks to it."""
