"""One run of a task's cases, compared with the key."""

import hashlib
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grader.base.memo import Memo
from grader.course.key import KeyCase, TaskKey, Unmeasurable, arguments, graded_part, probe_of
from grader.course.model import FunctionInfo, is_mask
from grader.judge.compare import Difference, agrees, differences
from grader.run.outcome import Failure, Outcome
from grader.trace.summary import parts_of

_EXTREME = 100  # numbers beyond this are in a case to provoke an overflow

# The same arithmetic gives the same bytes, so in a class most outcomes have been seen before.
_assessed = Memo[tuple[Outcome, bool]]()


class Miss(NamedTuple):
    """A case whose result is wrong or missing."""

    position: int
    case: KeyCase
    outcome: Outcome
    differences: list[Difference]  # empty if the call raised

    @property
    def indirection(self) -> int:
        """0 if what is compared is the function's own result. A probe or a measure adds to it."""
        return bool(probe_of(self.case)) + 2 * bool(self.case.measure)


def returns_none(outcome: Outcome) -> bool:
    value = outcome.value.value if isinstance(outcome.value, Unmeasurable) else outcome.value
    return value is None and not outcome.failure


def assess(key: TaskKey, position: int, packed: bytes) -> tuple[Outcome, bool]:
    seen = key, position, hashlib.sha256(packed).digest()
    if found := _assessed.get(seen):
        return found
    case = key.cases[position]
    outcome = graded_part(case, Outcome.read(packed))
    with np.errstate(all="ignore"):
        is_right = not outcome.failure and any(
            agrees(outcome.value, values[position], case) for values in key.expected
        )
    _assessed.keep(seen, (outcome, is_right), 0 if is_right and case.measure else len(packed))
    return outcome, is_right


class Attempt:
    def __init__(self, info: FunctionInfo, key: TaskKey, packed: list[bytes]) -> None:
        self.info, self.key = info, key
        assessed = [assess(key, position, each) for position, each in enumerate(packed)]
        self.outcomes = [outcome for outcome, _ in assessed]
        self.right = [is_right for _, is_right in assessed]
        self.changed = sorted({position for each in self.outcomes for position in each.changed})
        self.checks = dict.fromkeys((case.check for case in key.cases), True)
        for case, is_right in zip(key.cases, self.right, strict=True):
            self.checks[case.check] &= is_right

    @property
    def passed(self) -> bool:
        return all(self.right) and not self.changed

    @property
    def score(self) -> float:
        share = sum(self.checks.values()) / len(self.checks)
        return round((self.info.points or 0) * share * (0.5 if self.changed else 1), 4)

    def raised(self, kind: str) -> Failure | None:
        """The first exception of this kind, if any case raised one."""
        failures = (each.failure for each in self.outcomes if each.failure)
        return next((each for each in failures if each.kind == kind), None)

    @cached_property
    def misses(self) -> list[Miss]:
        """The one that shows a fault most plainly comes first."""
        found = [
            Miss(position, self.key.cases[position], outcome, self.faults(position, outcome))
            for position, outcome in enumerate(self.outcomes)
            if not self.right[position]
        ]
        return sorted(found, key=self._obscurity)

    @cached_property
    def direct_misses(self) -> list[Miss]:
        """Probes and measures blur a fault, so they speak only when no plainer case fails."""
        return [miss for miss in self.misses if miss.indirection == self.misses[0].indirection]

    def faults(self, position: int, outcome: Outcome) -> list[Difference]:
        """How an outcome differs from the accepted answer that it comes closest to."""
        options = [
            list(differences(outcome.value, values[position], self.key.cases[position]))
            for values in ([] if outcome.failure else self.key.expected)
        ]
        return min(options, key=lambda found: (len(found), _wrong_elements(found)), default=[])

    def _obscurity(self, miss: Miss) -> tuple[int, ...]:
        """Ordinary numbers come first, then room to show a pattern, no note, and a small size."""
        shapes = [np.shape(each.want) for each in miss.differences if each.kind != "structure"]
        has_right_numbers = {each.kind for each in miss.differences} == {"type"}
        is_picture = is_mask(self.info, miss.case)
        cramped = max((_short_axes(shape, is_picture) for shape in shapes), default=0)
        size = len(miss.case.request) + 8 * sum(map(math.prod, shapes))
        is_extreme = any(map(_is_extreme, parts_of(arguments(miss.case))))
        return miss.indirection, has_right_numbers, is_extreme, cramped, bool(miss.case.note), size


def _is_extreme(value: object) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f":
        return False
    return bool((np.abs(value[np.isfinite(value)]) > _EXTREME).any())


def _wrong_elements(found: list[Difference]) -> int:
    return sum(int(each.wrong.sum()) for each in found if each.wrong is not None)


def _short_axes(shape: tuple[int, ...], is_picture: bool) -> int:
    """It takes two rows and two columns to show a pattern, and three in a mask or a vector."""
    least = 3 if is_picture or len(shape) == 1 else 2
    return sum(length < least for length in shape[-2:])
