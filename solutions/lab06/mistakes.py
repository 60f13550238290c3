"""Wrong answers to lab 06 that the grader knows by name."""

from solutions.lab06 import bert_mistakes, gpt2_mistakes, sampling_mistakes

MISTAKES = gpt2_mistakes.MISTAKES | sampling_mistakes.MISTAKES | bert_mistakes.MISTAKES
