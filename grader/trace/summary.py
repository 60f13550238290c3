"""A few numbers that stand for a value, so that many values can be compared cheaply."""

import math
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from grader.arrays import Array

MAX_NUMBERS, _MAX_PARTS = 4096, 300  # a larger value gets no summary
_HAS_AN_AXIS = re.compile(r"\(\d")
_CLOSE = 1e-4  # as a share of a value's length
_HUGE = 1e4  # beyond this, one fill for hidden scores is as good as another
# Two fixed directions that have nothing to do with any pattern in an array.
_DIRECTIONS = np.sin(np.arange(1, 2 * MAX_NUMBERS + 1.0) ** 2).reshape(MAX_NUMBERS, 2)


class Summary(NamedTuple):
    layout: str  # the nesting and shapes
    size: int
    first: float  # how far the numbers reach along each of the two directions
    second: float
    length: float
    has_floats: bool

    @property
    def is_trivial(self) -> bool:
        """Whether it is only zeros, or only single whole numbers such as sizes and indices."""
        return not self.length or not (self.has_floats or _HAS_AN_AXIS.search(self.layout))

    @property
    def margin(self) -> float:
        return _CLOSE * self.length + 1e-12

    def has_numbers_of(self, other: "Summary") -> bool:
        """Whether both hold the same numbers in the same order, in whatever shape."""
        margin = other.margin
        return (
            self.size == other.size
            and abs(self.first - other.first) <= margin
            and abs(self.second - other.second) <= margin
        )

    def is_like(self, other: "Summary") -> bool:
        return self.layout == other.layout and self.has_numbers_of(other)


def summary(value: Any) -> Summary | None:
    """None for a value that is too large, or is not made of numbers and text."""
    arrays: list[Array] = []
    try:
        layout = _flatten(value, arrays)
    except (TypeError, OverflowError, RecursionError):
        return None
    numbers = arrays[0] if len(arrays) == 1 else np.concatenate([[], *arrays])
    if numbers.size > MAX_NUMBERS:
        return None
    has_floats = numbers.dtype.kind == "f" and any(it.dtype.kind == "f" for it in arrays)
    numbers = _tamed(numbers)
    first, second = (numbers @ _DIRECTIONS[: numbers.size]).tolist()
    if math.isnan(first):  # so that it is like no other, yet can be sorted
        first, second = 1e9, math.nan
    return Summary(layout, numbers.size, first, second, math.sqrt(numbers @ numbers), has_floats)


def pieces(arrays: list[Array], size: int) -> Array:
    """A row for each run of `size` numbers into which an array divides: its two reaches."""
    runs = [it.reshape(-1, size) for it in arrays if it.size > size > 0 and it.size % size == 0]
    return _tamed(np.concatenate([np.zeros((0, size)), *runs])) @ _DIRECTIONS[:size]


def has_piece_like(pieces: Array, found: Summary) -> bool:
    # Among thousands of single numbers, one is always close.
    margin = found.margin / (1000 if found.size == 1 else 1)
    return bool((np.abs(pieces - (found.first, found.second)) <= margin).all(axis=1).any())


def _tamed(numbers: Array) -> Array:
    """So that a few large numbers do not drown the rest."""
    return np.arcsinh(np.minimum(np.maximum(numbers, -_HUGE, dtype=float), _HUGE))


def _flatten(value: Any, arrays: list[Array]) -> str:
    """Adds the value's numbers to `arrays`, and returns its layout."""
    if len(arrays) > _MAX_PARTS:
        raise OverflowError
    if isinstance(value, dict):
        keys = sorted(value, key=str)
        return "{" + ",".join([f"{key}:{_flatten(value[key], arrays)}" for key in keys]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join([_flatten(part, arrays) for part in value]) + "]"
    if isinstance(value, range):
        arrays.append(np.array([value.start, value.stop, value.step]))
        return "range"
    if isinstance(value, str | bytes):
        data = value.encode(errors="replace") if isinstance(value, str) else value
        arrays.append(np.array([zlib.crc32(data) % 1009]))
        return "text"
    if value is None:
        return "None"
    if not isinstance(value, np.ndarray | np.generic | int | float):
        raise TypeError
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or array.size > MAX_NUMBERS:
        raise TypeError
    arrays.append(array.ravel())
    return str(array.shape)


def parts_of(value: Any) -> Iterator[Any]:
    """The value, and all that is nested in it."""
    yield value
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from parts_of(part)
