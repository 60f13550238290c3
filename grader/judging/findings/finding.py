"""A finding, and the evidence that finders share."""

from typing import NamedTuple

from grader.judging.attempt import Attempt, Miss
from grader.judging.compare import Difference
from grader.judging.wording import name_in


class Finding(NamedTuple):
    id: str
    message: str
    miss: Miss | None = None


def first_difference(attempt: Attempt, kind: str) -> tuple[Miss, Difference, str] | None:
    # A measured case cannot name axes, so it speaks only when no plain one fails.
    plain = [miss for miss in attempt.misses if not miss.case.measure]
    for miss in plain or attempt.misses:
        for difference in miss.differences:
            if difference.kind == kind:
                return miss, difference, name_in(attempt.info, miss.case, difference.path)
    return None


def all_differences(attempt: Attempt) -> list[tuple[Miss, Difference]]:
    """Empty if any case raised. Measured cases are left out: their numbers are not the output's."""
    if any(miss.outcome.failure for miss in attempt.misses):
        return []
    plain = [miss for miss in attempt.misses if not miss.case.measure]
    return [(miss, difference) for miss in plain for difference in miss.differences]
