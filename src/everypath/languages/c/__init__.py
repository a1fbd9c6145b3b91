"""C, for `locate`: probes are written into the preprocessed source, and the user's cc builds it."""
