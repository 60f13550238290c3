"""Wrong answers to lab 04 that the grader knows by name."""

from grader.authoring import Mistake

MISTAKES: dict[str, list[Mistake]] = {}
