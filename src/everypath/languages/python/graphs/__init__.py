"""Flow graphs of Python functions over ints and bools. The source is read, and never run."""
