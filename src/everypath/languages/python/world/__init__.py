"""Models of what lies outside the interpreter: files, pipes, databases, randomness, processes."""
