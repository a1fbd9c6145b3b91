"""Reports as one HTML file that works offline, and the look that they share."""
