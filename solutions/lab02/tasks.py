"""Lab 02's tasks: their cases, points and hints."""

from grader.authoring import Lab
from solutions import encoder

lab = Lab("02", "encoder", "The original encoder", reference=[encoder])
