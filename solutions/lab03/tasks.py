"""Lab 03's tasks: their cases, points and hints."""

from grader.authoring import Lab
from solutions import transformer

lab = Lab("03", "transformer", "The encoder-decoder Transformer", reference=[transformer])
