"""Functions to differentiate numerically, and a measure for backward functions."""

from typing import Any

import numpy as np


def sum_of_cubes(x: Any) -> float:
    return float(np.sum(x * x * x))


def tangled(x: Any) -> float:
    """Each slope depends on the other elements, and on where the element stands."""
    places = np.arange(1, x.size + 1).reshape(x.shape) / x.size
    return float(np.sum(places * np.sin(x))) ** 3 + float(np.sum(x[0]))


def ripples(x: Any) -> float:
    """So fine that the size of the step shows."""
    return float(np.sum(np.sin(30_000 * x))) / 10_000


def input_gradient(result: Any, *args: Any) -> dict[str, Any]:
    return {"dx": np.asarray(result[0])}
