"""Wrong answers to lab 05 that the grader knows by name."""

from solutions.lab05.mistakes import beams, steps, targets, updates

MISTAKES = targets.MISTAKES | updates.MISTAKES | steps.MISTAKES | beams.MISTAKES
