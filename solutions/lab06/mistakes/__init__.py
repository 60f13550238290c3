"""Wrong answers to lab 06 that the grader knows by name."""

from solutions.lab06.mistakes import bert, filters, generation, gpt2

MISTAKES = gpt2.MISTAKES | filters.MISTAKES | generation.MISTAKES | bert.MISTAKES
