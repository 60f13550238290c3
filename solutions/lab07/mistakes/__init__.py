"""Wrong answers to lab 07 that the grader knows by name."""

from solutions.lab07.mistakes import blocks, llama, parts

MISTAKES = parts.MISTAKES | blocks.MISTAKES | llama.MISTAKES
