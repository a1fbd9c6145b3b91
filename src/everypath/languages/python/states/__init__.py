"""What a search over states needs of a run: a key for its state, and a say in its schedule."""
