"""One function for each thing that a user does. Each returns plain data, and prints nothing."""
