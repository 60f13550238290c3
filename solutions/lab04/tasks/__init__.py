"""Lab 04's tasks. Importing the two modules adds them to the lab."""

from solutions.lab04.outline import lab
from solutions.lab04.tasks import layers, parts

__all__ = ["lab", "layers", "parts"]
