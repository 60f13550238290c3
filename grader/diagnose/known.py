"""Recognises a known mistake: the student's outcome equals its outcome on every case."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from grader.course.key import KeyCase, KnownMistake, Unmeasurable
from grader.diagnose.findings.common import Finding
from grader.judge.attempt import Attempt, returns_none
from grader.judge.compare import Difference, differences
from grader.run.outcome import Outcome

# What versions of Python word differently in an error. The key may come from another version.
_REWORDED = re.compile(
    r"^.*(?= by zero$)|^too many values to unpack.*|(arg is an|iterable argument is) empty.*"
)


def recognise_mistake(attempt: Attempt, called: Collection[str]) -> Finding | None:
    """A mistake of the task, or else the only one that fits of a part that is not `called`."""
    # Plain cases are the cheapest to run, and a wrong one rules most mistakes out at once.
    cases = attempt.key.cases
    order = sorted(range(len(cases)), key=lambda at: (not cases[at].is_plain, attempt.right[at]))
    has_numbers = has_wrong_numbers(each for miss in attempt.misses for each in miss.differences)
    inline: dict[str, Finding] = {}
    for known in attempt.key.mistakes():
        is_own = known.function == attempt.info.name
        is_candidate = is_own or (has_numbers and known.function not in called)
        if not is_candidate or not _matches(attempt, known, order, has_numbers):
            continue
        if is_own:
            doubt = "Likely cause: " if _could_be_anything(attempt) else ""
            names_change = any(outcome.changed for outcome in known.outcomes)
            return Finding(known.id, doubt + known.message, names_change=names_change)
        message = (
            f"The result is as if the step that does the work of `{known.function}` had this "
            f"fault: {known.message}"
        )
        inline.setdefault(known.id, Finding(known.id, message))
    return next(iter(inline.values())) if len(inline) == 1 else None


def _matches(attempt: Attempt, known: KnownMistake, order: list[int], has_numbers: bool) -> bool:
    # The kind of an exception says little; without wrong numbers to go by, its text must agree too.
    yours, theirs, cases = attempt.outcomes, known.outcomes, attempt.key.cases
    if not all(_same(yours[at], theirs[at], cases[at], not has_numbers) for at in order):
        return False
    if any(outcome.changed for outcome in theirs):
        return all(yours[at].changed == theirs[at].changed for at in order)
    # Equal numbers are not enough: the mistake must be wrong here, and in the student's way.
    faults = {at: attempt.faults(at, theirs[at]) for at in order}
    is_wrong = any((faults[at] or theirs[at].failure) and not attempt.right[at] for at in order)
    return is_wrong and all(
        _wrong_types(faults[at]) <= _wrong_types(attempt.faults(at, yours[at])) for at in order
    )


def _same(yours: Outcome, known: Outcome, case: KeyCase, by_text: bool) -> bool:
    if yours.failure and known.failure:
        same_text = _REWORDED.sub("", yours.failure.text) == _REWORDED.sub("", known.failure.text)
        return yours.failure.kind == known.failure.kind and (same_text or not by_text)
    if yours.failure or known.failure or returns_none(yours) != returns_none(known):
        return False
    return all(each.kind == "type" for each in differences(yours.value, known.value, case))


def _wrong_types(faults: list[Difference]) -> set[Any]:
    """Where right numbers have the wrong type, and whether their container is to blame."""
    return {(each.path, isinstance(each.got, np.ndarray)) for each in faults if each.kind == "type"}


def _could_be_anything(attempt: Attempt) -> bool:
    """Whether it only raises, or only gives NaN, as many different faults do."""
    found = [each for miss in attempt.direct_misses for each in miss.differences]
    if not found:
        return bool(attempt.misses)
    is_all_nan = all(each.kind == "values" and np.isnan(each.got).all() for each in found)
    return is_all_nan and not any(attempt.checks.values())


def has_wrong_numbers(found: Iterable[Difference]) -> bool:
    return any(_has_finite(each.got) for each in found if each.kind != "type")


def _has_finite(value: Any) -> bool:
    if isinstance(value, Unmeasurable):
        return _has_finite(value.value)
    if isinstance(value, dict | list | tuple):
        return any(map(_has_finite, value.values() if isinstance(value, dict) else value))
    return isinstance(value, np.ndarray | int | float) and bool(np.isfinite(value).any())
