"""Recognising a known mistake: the student's outcome equals its outcome on every case."""

from collections.abc import Collection
from typing import Any

import numpy as np

from grader.course.key import KeyCase, KnownMistake, Misshapen
from grader.judging.attempt import Attempt
from grader.judging.compare import differences
from grader.running.outcome import Outcome


def recognise_mistake(attempt: Attempt, called: Collection[str]) -> KnownMistake | None:
    """`called` holds the functions that the answer calls, and so did not write inline."""
    name = attempt.info.name
    # Wrong cases first, since they rule most mistakes out at once.
    order = [miss.position for miss in attempt.misses]
    order += [position for position, is_right in enumerate(attempt.right) if is_right]
    inline = []
    for known in attempt.key.mistakes():
        if known.function == name:
            if _matches(attempt, known, order):
                return known
        elif known.function not in called and _matches(attempt, known, order):
            inline.append(known)
    is_certain = len({known.id for known in inline}) == 1 and _shows_numbers(attempt)
    return inline[0] if is_certain else None


def _matches(attempt: Attempt, known: KnownMistake, order: list[int]) -> bool:
    # The kind of an exception says little; without wrong numbers to go by, its text must agree too.
    by_text = not _shows_numbers(attempt)
    if not all(
        _same(attempt.outcomes[at], known.outcomes[at], attempt.key.cases[at], by_text)
        for at in order
    ):
        return False
    return bool(attempt.misses) or any(outcome.changed for outcome in known.outcomes)


def _same(yours: Outcome, known: Outcome, case: KeyCase, by_text: bool) -> bool:
    if yours.failure and known.failure:
        same_text = yours.failure.text == known.failure.text
        return yours.failure.kind == known.failure.kind and (same_text or not by_text)
    if yours.failure or known.failure or (known.changed and not yours.changed):
        return False
    return all(each.kind == "type" for each in differences(yours.value, known.value, case))


def _shows_numbers(attempt: Attempt) -> bool:
    return any(
        not miss.outcome.failure and _has_finite(miss.outcome.value) for miss in attempt.misses
    )


def _has_finite(value: Any) -> bool:
    if isinstance(value, Misshapen):
        return _has_finite(value.value)
    if isinstance(value, dict | list | tuple):
        return any(map(_has_finite, value.values() if isinstance(value, dict) else value))
    return isinstance(value, np.ndarray | int | float) and bool(np.isfinite(value).any())
