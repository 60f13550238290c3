"""One run of a task's cases, compared with the key."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from grader.course.key import KeyCase, TaskKey, observe
from grader.course.model import FunctionInfo
from grader.judging.compare import Difference, agrees, differences
from grader.running.outcome import Outcome


class Miss(NamedTuple):
    """A case whose result is wrong or missing."""

    position: int
    case: KeyCase
    outcome: Outcome
    differences: list[Difference]  # empty if the call raised


def assess(key: TaskKey, position: int, packed: bytes) -> tuple[Outcome, bool]:
    case = key.cases[position]
    outcome = observe(case, Outcome.read(packed))
    with np.errstate(all="ignore"):
        is_right = not outcome.failure and any(
            agrees(outcome.value, values[position], case) for values in key.expected
        )
    return outcome, is_right


# The same arithmetic gives the same bytes, so in a class most outcomes have been seen before.
_assess_cached = lru_cache(2048)(assess)
_MAX_CACHED_BYTES = 8192


class Attempt:
    def __init__(self, info: FunctionInfo, key: TaskKey, packed: list[bytes]) -> None:
        self.info, self.key = info, key
        assessed = [
            (_assess_cached if len(each) <= _MAX_CACHED_BYTES else assess)(key, position, each)
            for position, each in enumerate(packed)
        ]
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

    @cached_property
    def misses(self) -> list[Miss]:
        """Smallest first, each against the accepted formulation that it comes closest to."""
        found = []
        for position, case in enumerate(self.key.cases):
            if not self.right[position]:
                outcome = self.outcomes[position]
                options = [
                    list(differences(outcome.value, values[position], case))
                    for values in ([] if outcome.failure else self.key.expected)
                ]
                found.append(Miss(position, case, outcome, min(options, key=len, default=[])))
        return sorted(found, key=self._size)

    def _size(self, miss: Miss) -> tuple[bool, int]:
        wanted = sum(np.size(each.want) for each in miss.differences if each.kind != "structure")
        return miss.case.measure is not None, len(miss.case.request) + 8 * wanted
