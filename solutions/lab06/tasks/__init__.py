"""Lab 06's tasks: their cases, points and hints."""

from solutions.lab06.tasks import bert, gpt2, sampling
from solutions.lab06.tasks.outline import lab

__all__ = ["bert", "gpt2", "lab", "sampling"]
