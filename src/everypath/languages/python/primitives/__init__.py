"""Models of what threads wait on and draw from. The real objects are recognised, not replaced."""
