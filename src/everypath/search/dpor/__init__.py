"""The execution tree, and its dynamic partial-order reduction."""
