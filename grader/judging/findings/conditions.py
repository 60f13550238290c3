"""Findings about when an answer goes wrong, and what it does to its arguments."""

from typing import Any

import numpy as np

from grader.course.key import arguments
from grader.judging.attempt import Attempt
from grader.judging.findings.finding import Finding, all_differences
from grader.judging.wording import axes_of, listed, probe_of


def changed_argument(attempt: Attempt) -> Finding | None:
    if not attempt.changed:
        return None
    parameters = attempt.info.parameters
    names = [f"`{parameters[at]}`" for at in attempt.changed if 0 <= at < len(parameters)]
    return Finding(
        "changed-argument",
        f"It changes its argument {listed(names or ['list'])}, so the caller's data is damaged. "
        "Operators such as `-=` and assignments such as `x[...] =` write into the array that was "
        "passed in; build a new one instead. This halves the task's points.",
    )


def only_with_argument(attempt: Attempt) -> Finding | None:
    """An optional argument that is set in every failing case, and in few of the others."""
    info, cases = attempt.info, attempt.key.cases
    failing = {miss.position for miss in attempt.misses}
    plain = {at: arguments(case) for at, case in enumerate(cases) if not probe_of(case)}
    suspects = {}
    for index, name in enumerate(info.parameters):
        if name in info.defaults:
            using = {
                at
                for at, args in plain.items()
                if index < len(args) and _differs(args[index], info.defaults[name])
            }
            blamed = failing & plain.keys()
            is_pattern = blamed == using or (len(blamed) > 1 and 2 * len(blamed) >= len(using))
            if blamed and blamed <= using and is_pattern and len(using) < len(plain):
                suspects[name] = len(using)
    if not suspects:
        return None
    names = [name for name, count in suspects.items() if count == min(suspects.values())]
    quoted = listed([f"`{name}`" for name in names])
    if all("mask" in name for name in names):
        return Finding(
            "wrong-with-mask", f"It is right without {quoted}, and goes wrong only with a mask."
        )
    message = f"It is right with the default of {quoted}, and goes wrong only with another value."
    return Finding("wrong-with-argument", message)


def _differs(value: Any, default: Any) -> bool:
    return isinstance(value, np.ndarray) or value != default


def first_item_only(attempt: Attempt) -> Finding | None:
    found = all_differences(attempt)
    for miss, each in found:
        axes = axes_of(attempt.info, miss.case, each)
        if each.wrong is None or not axes or axes[0] != "B" or each.wrong[0].any():
            return None
    # In a single mask, a first row that happens to be right proves little.
    if len({miss.position for miss, _ in found}) < 2:
        return None
    message = "It is right for the first item of the batch, and wrong for later ones."
    return Finding("first-item-only", message)
