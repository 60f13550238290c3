"""From a function's outcomes to a verdict and a diagnosis."""
