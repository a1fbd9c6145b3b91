"""From a fault to a small, confirmed failure, and questions about a saved one."""
