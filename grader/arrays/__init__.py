"""What the reference, the cases and the engine share: type names, and copying nested arrays."""

import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# NumPy types most arithmetic as Any; the union lets a formula be returned without a cast.
Array: TypeAlias = NDArray[Any] | Any
Params: TypeAlias = dict[str, Any]
Rng: TypeAlias = np.random.Generator


def copied(value: Any, *, with_generators: bool = True) -> Any:
    """A deep copy of arrays in any nesting, in a fraction of the time of `copy.deepcopy`.

    A copied generator repeats the draws of its original.
    """
    kind = type(value)
    if kind is np.ndarray:
        return value.copy()
    if kind is dict:
        return {key: copied(it, with_generators=with_generators) for key, it in value.items()}
    if kind is list or kind is tuple:
        return kind([copied(it, with_generators=with_generators) for it in value])
    if kind is set or (with_generators and kind is np.random.Generator):
        return copy.deepcopy(value)
    return value
