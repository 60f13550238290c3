"""Right answers to lab 03, written differently from the reference."""

from grader.authoring import Rewrite

VARIANTS: dict[str, list[Rewrite]] = {}
