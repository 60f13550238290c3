"""One run of a task's cases, compared with the key."""

from functools import cached_property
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


class Attempt:
    def __init__(self, info: FunctionInfo, key: TaskKey, outcomes: list[Outcome]) -> None:
        self.info, self.key = info, key
        self.outcomes = list(map(observe, key.cases, outcomes))
        with np.errstate(all="ignore"):
            self.right = [self._is_right(position) for position in range(len(key.cases))]
        self.changed = sorted({position for each in outcomes for position in each.changed})
        self.checks = dict.fromkeys((case.check for case in key.cases), True)
        for case, is_right in zip(key.cases, self.right, strict=True):
            self.checks[case.check] &= is_right

    def _is_right(self, position: int) -> bool:
        outcome, case = self.outcomes[position], self.key.cases[position]
        return not outcome.failure and any(
            agrees(outcome.value, values[position], case) for values in self.key.expected
        )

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
