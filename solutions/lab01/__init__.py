"""Lab 01: the Pre-LN block."""
