"""Right answers to lab 02, written differently from the reference."""

from grader.authoring import Rewrite

VARIANTS: dict[str, list[Rewrite]] = {}
