"""Wrong answers to lab 07 that the grader knows by name."""

from solutions.lab07 import llama_mistakes, modern_mistakes

MISTAKES = modern_mistakes.MISTAKES | llama_mistakes.MISTAKES
