"""Python, for `locate`: probes are written into each module's syntax tree as it is loaded."""
