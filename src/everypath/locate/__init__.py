"""Rankings of the functions and lines likeliest to hold a fault."""
