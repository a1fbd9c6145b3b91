"""One search shared between a coordinator and its workers."""
