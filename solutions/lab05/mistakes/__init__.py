"""Wrong answers to lab 05 that the grader knows by name."""

from grader.authoring import Mistake

MISTAKES: dict[str, list[Mistake]] = {}
