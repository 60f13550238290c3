"""Looks a student's values up among those that right answers compute in the same case."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from grader.arrays import Array
from grader.course.key import Step, TaskKey, arguments
from grader.trace.summary import Summary, has_piece_like, parts_of, pieces, summary


class RightValues:
    """Each distinct value has a number. The case's arguments, their parts and sizes come first."""

    def __init__(self, key: TaskKey, position: int) -> None:
        self.values: list[Any] = []
        self.summaries: list[Summary] = []
        self.distinctive: set[int] = set()  # those on which no wrong computation is likely to hit
        self._by_size: dict[int, list[tuple[float, int]]] = defaultdict(list)  # in order
        self._pieces: dict[int, Array] = {}
        parts = list(parts_of(arguments(key.cases[position])))
        shapes = {part.shape for part in parts if isinstance(part, np.ndarray)}
        sizes = {size for shape in shapes for size in shape}
        sizes |= {part for part in parts if type(part) is int}
        for part in (*parts, *sorted(shapes), *sorted(sizes), *map(range, sorted(sizes))):
            if found := summary(part):
                self._number(part, found)
        self.given = len(self.values)
        self.steps: list[tuple[Step, list[int]]] = [
            (step, list(map(self._number, step.values, step.summaries)))
            for step in key.steps(position)
        ]
        own = [numbers[0] for step, numbers in self.steps if not step.answer]
        self.of_reference = [number for number in own if number in self.distinctive]  # in order
        result = key.expected[0][position]
        outputs = [result, *result] if isinstance(result, tuple) else [result]
        self.results = {
            it for each in filter(None, map(summary, outputs)) for it in self.same_as(each)
        }
        # A loop's earlier turns are no right result of a line that runs once.
        last = {*range(self.given), *(numbers[-1] for _, numbers in self.steps)}
        turns = {it for _, numbers in self.steps for it in numbers if len(numbers) > 1}
        single = {it for it in turns if self.summaries[it].size == 1}
        self.distinctive_outside_loops = (self.distinctive & last) - single

    def _number(self, value: Any, found: Summary) -> int:
        for number in self.same_as(found):
            return number
        insort(self._by_size[found.size], (found.first, len(self.values)))
        self.values.append(value)
        self.summaries.append(found)
        self.distinctive.update([len(self.values) - 1] * _is_distinctive(value))
        return len(self.values) - 1

    def matching(self, found: Summary) -> list[int]:
        """The values with the same numbers, in whatever shape."""
        alike, margin = self._by_size.get(found.size, []), 2 * found.margin
        start = bisect_left(alike, (found.first - margin, 0))
        near = alike[start : bisect_right(alike, (found.first + margin, len(self.values)))]
        return [number for _, number in near if found.has_numbers_of(self.summaries[number])]

    def same_as(self, found: Summary) -> list[int]:
        return [it for it in self.matching(found) if self.summaries[it].layout == found.layout]

    def has_piece(self, found: Summary) -> bool:
        """Whether it is a row or a block of a right value, as a turn of a loop would give."""
        if found.size not in self._pieces:
            arrays = [it for it in self.values if isinstance(it, np.ndarray)]
            self._pieces[found.size] = pieces(arrays, found.size)
        return has_piece_like(self._pieces[found.size], found)


right_values = lru_cache(256)(RightValues)


def _is_distinctive(value: Any) -> bool:
    """Whether chance is unlikely to give it, as it does 2, 0.5 or zeros."""
    if isinstance(value, dict | list | tuple):
        return any(map(_is_distinctive, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, np.ndarray | np.generic | float):
        return False
    numbers = np.ravel(value)
    has_fractions = numbers.dtype.kind == "f" and bool((numbers != numbers.round(1)).any())
    return has_fractions or (numbers.size >= 5 and bool((numbers != numbers[0]).any()))
