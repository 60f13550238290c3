"""Findings about how the numbers differ from the right ones."""

import inspect

import numpy as np

from grader.arrays import Array
from grader.judging.attempt import Attempt, Miss
from grader.judging.compare import Difference, agrees
from grader.judging.findings.finding import Finding, all_differences
from grader.judging.wording import listed, name_in

_NEAR = 0.01


def not_finite(attempt: Attempt) -> Finding | None:
    for miss in attempt.misses:
        for each in miss.differences:
            if (
                each.wrong is not None
                and not miss.case.measure
                and not np.isfinite(each.got[each.wrong]).all()
            ):
                what = "NaN" if np.isnan(each.got).any() else "infinity"
                message = (
                    f"`{name_in(attempt.info, miss.case, each.path)}` contains {what}. Look for an "
                    "overflow, a division by zero, or arithmetic on an infinite value."
                )
                return Finding("not-finite", message, miss)
    return None


def constant_factor(attempt: Attempt) -> Finding | None:
    found = all_differences(attempt)
    factors = [_factor(miss, each) for miss, each in found]
    if not found or None in factors or not any(np.unique(each.want).size > 2 for _, each in found):
        return None
    names = dict.fromkeys(
        f"`{name_in(attempt.info, miss.case, each.path)}`" for miss, each in found
    )
    is_one_factor = np.allclose(np.array(factors), factors[0] or 0, rtol=1e-3)
    varies = "" if is_one_factor else " in this case (the factor differs from case to case)"
    amount = f"{factors[0]:.4g} times the right value{varies}"
    message = f"Off by a constant factor: your {listed(list(names))} is {amount}."
    return Finding("constant-factor", message, found[0][0])


def _factor(miss: Miss, difference: Difference) -> float | None:
    if difference.kind != "values" or difference.want.dtype.kind != "f":
        return None
    got: Array = difference.got.astype(float)
    factor = float(np.sum(got * difference.want) / np.sum(difference.want**2))
    is_scaled = (
        np.isfinite(factor)
        and factor != 0
        and abs(factor - 1) > _NEAR / 10
        and agrees(got / factor, difference.want, miss.case)
    )
    return factor if is_scaled else None


def _all_wrong_floats(attempt: Attempt) -> list[tuple[Miss, Difference]]:
    """Empty unless every difference lies in the values of a float array of some size."""
    found = all_differences(attempt)
    is_plain = all(each.kind == "values" and each.want.dtype.kind == "f" for _, each in found)
    return found if is_plain and any(np.unique(each.want).size > 3 for _, each in found) else []


def constant_offset(attempt: Attempt) -> Finding | None:
    if not (found := _all_wrong_floats(attempt)):
        return None
    miss, shown = found[0]
    offset = float(np.mean(shown.got - shown.want))
    if not all(agrees(each.got - offset, each.want, miss.case) for miss, each in found):
        return None
    name = name_in(attempt.info, miss.case, shown.path)
    message = f"Off by a constant: every element of `{name}` is the right value {offset:+.4g}."
    return Finding("constant-offset", message, miss)


def misplaced_values(attempt: Attempt) -> Finding | None:
    found = _all_wrong_floats(attempt)
    if not found or not all(
        agrees(np.sort(each.got, None), np.sort(each.want, None), miss.case) for miss, each in found
    ):
        return None
    miss, shown = found[0]
    message = (
        f"`{name_in(attempt.info, miss.case, shown.path)}` holds the right numbers in the wrong "
        "places. Follow one element through each reshape, transpose and index."
    )
    return Finding("misplaced-values", message, miss)


def nearly_right(attempt: Attempt) -> Finding | None:
    found = _all_wrong_floats(attempt)
    errors = [np.abs(each.got - each.want).max() / np.abs(each.want).max() for _, each in found]
    if not found or not all(error < _NEAR for error in errors):
        return None
    message = (
        f"It is close, with errors under {_NEAR:.0%} of the result's size, but too far off for "
        "floating point to explain. Compare each constant and small term with the formula."
    )
    return Finding("nearly-right", message)


def measured_fault(attempt: Attempt) -> Finding | None:
    """A measure's module may say what it means when its numbers are off."""
    if any(miss.outcome.failure or not miss.case.measure for miss in attempt.misses):
        return None
    for miss in attempt.misses:
        explain = getattr(inspect.getmodule(miss.case.measure), "explain", None)
        wrong = {each.path[0]: (each.got, each.want) for each in miss.differences if each.path}
        if explain and (fault := explain(wrong)):
            return Finding(fault[0], fault[1], miss)
    return None
