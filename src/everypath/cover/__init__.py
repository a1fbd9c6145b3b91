"""Cover profiles: reading, writing, merging and summing up."""
