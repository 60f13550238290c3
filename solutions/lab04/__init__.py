"""Lab 04: backpropagation by hand."""
