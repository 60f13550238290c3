"""Lab 05: training and beam search."""
