"""Models of library code, which stand on those of memory, threads and the world."""
