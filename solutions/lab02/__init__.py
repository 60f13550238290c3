"""Lab 02: the original encoder."""
