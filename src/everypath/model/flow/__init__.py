"""Flow graphs, and paths through them."""
