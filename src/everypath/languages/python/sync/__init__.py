"""Models of what threads wait on. The real objects are recognised, not replaced."""
