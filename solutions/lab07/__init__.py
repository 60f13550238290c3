"""Lab 07: a modern language model."""
