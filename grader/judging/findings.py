"""What can be said of a wrong answer that is no known mistake. Each finding states only facts."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.arrays import Array
from grader.course.key import Misshapen, arguments, form_of
from grader.judging.attempt import Attempt, Miss
from grader.judging.compare import Difference, agrees
from grader.judging.wording import axes_of, brief, kind_of, listed, name_in, probe_of


class Finding(NamedTuple):
    id: str
    message: str
    miss: Miss | None = None  # the case that shows it, if not the smallest


def general_finding(attempt: Attempt) -> Finding | None:
    finders: list[Callable[[Attempt], Finding | None]] = [
        _no_return,
        _swapped_outputs,
        _wrong_structure,
        _swapped_axes,
        _wrong_shape,
        _not_finite,
        _wrong_type,
        _constant_factor,
        _only_with_argument,
        _first_item_only,
        changed_argument,
    ]
    return next(filter(None, (finder(attempt) for finder in finders)), None)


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


def _first(attempt: Attempt, kind: str) -> tuple[Miss, Difference, str] | None:
    for miss in attempt.misses:
        for difference in miss.differences:
            if difference.kind == kind:
                return miss, difference, name_in(attempt.info, miss.case, difference.path)
    return None


def _all_differences(attempt: Attempt) -> list[tuple[Miss, Difference]]:
    """Empty if any case raised. Measured cases are left out: their numbers are not the output's."""
    if any(miss.outcome.failure for miss in attempt.misses):
        return []
    plain = [miss for miss in attempt.misses if not miss.case.measure]
    return [(miss, difference) for miss in plain for difference in miss.differences]


def _no_return(attempt: Attempt) -> Finding | None:
    for miss in attempt.misses:
        value = miss.outcome.value
        if (
            not miss.outcome.failure
            and (value.value if isinstance(value, Misshapen) else value) is None
        ):
            return Finding("no-return", "It returns nothing (None). Is a `return` missing?", miss)
    return None


def _swapped_outputs(attempt: Attempt) -> Finding | None:
    names = list(attempt.info.returns)
    misses = [miss for miss in attempt.misses if not miss.case.measure]
    if not misses or not 1 < len(names) <= 4:
        return None

    def fits(miss: Miss, order: tuple[int, ...]) -> bool:
        value = miss.outcome.value
        if not isinstance(value, tuple | list) or len(value) != len(names):
            return False
        reordered = tuple(value[order.index(at)] for at in range(len(names)))
        return any(
            agrees(reordered, want[miss.position], miss.case) for want in attempt.key.expected
        )

    for order in itertools.permutations(range(len(names))):
        if all(fits(miss, order) for miss in misses):
            yours = ", ".join(names[at] for at in order)
            message = f"The values are right, but it returns ({yours}), not ({', '.join(names)})."
            return Finding("swapped-outputs", message)
    return None


def _wrong_structure(attempt: Attempt) -> Finding | None:
    if not (found := _first(attempt, "structure")):
        return None
    miss, difference, name = found
    got, want = difference.got, difference.want
    if isinstance(got, Misshapen):
        message = _form_mismatch(form_of(got.value), miss.case.form, "The result")
        is_shape = isinstance(got.value, np.ndarray) and isinstance(miss.case.form, tuple)
        return Finding("wrong-shape" if is_shape else "wrong-structure", message, miss)
    if isinstance(got, dict) and isinstance(want, dict):
        message = _key_mismatch(got, want, f"`{name}`")
    elif not difference.path and len(attempt.info.returns) > 1 and not probe_of(miss.case):
        outputs = ", ".join(attempt.info.returns)
        message = f"It should return ({outputs}), but it returns {kind_of(got)}."
    else:
        message = f"`{name}` should be {kind_of(want)}, but it is {kind_of(got)}."
    return Finding("wrong-structure", message, miss)


def _key_mismatch(got: dict[Any, Any], want: dict[Any, Any], name: str) -> str:
    lacks = [f"`{key}`" for key in want if key not in got]
    extra = [f"`{key!s:.30}`" for key in got if key not in want]
    faults = [
        f"{words} {listed(keys)}"
        for words, keys in (("lacks", lacks), ("should not have", extra))
        if keys
    ]
    return f"{name} {' and '.join(faults)}."


def _form_mismatch(got: Any, want: Any, name: str) -> str:
    parts: list[tuple[Any, Any, Any]] = []
    if isinstance(got, dict) and isinstance(want, dict):
        if got.keys() != want.keys():
            return _key_mismatch(got, want, name)
        parts = [(key, got[key], want[key]) for key in want]
    elif isinstance(got, list) and isinstance(want, list) and len(got) == len(want):
        parts = [(at, got[at], want[at]) for at in range(len(want))]
    for key, yours, expected in parts:
        if yours != expected:
            return _form_mismatch(yours, expected, f"{name}[{key!r}]")
    return f"{name} should be {_form_words(want)}, but it is {_form_words(got)}."


def _form_words(form: Any) -> str:
    if isinstance(form, tuple):
        return f"an array of shape {form}" if form else "one number"
    if isinstance(form, list | dict):
        return f"a {type(form).__name__} of {len(form)}"
    return "a list of numbers" if form else "something else"


def _swapped_axes(attempt: Attempt) -> Finding | None:
    found = _all_differences(attempt)
    if not found or any(each.kind not in ("shape", "values") for _, each in found):
        return None
    if len({each.path for _, each in found}) > 1:
        return None

    def fits(miss: Miss, each: Difference, first: int, second: int) -> bool:
        return each.got.ndim >= -first and agrees(
            each.got.swapaxes(first, second), each.want, miss.case
        )

    miss, shown = found[0]
    for first, second in itertools.combinations(range(-shown.want.ndim, 0), 2):
        if all(fits(*pair, first, second) for pair in found):
            axes = axes_of(attempt.info, miss.case, shown)
            which = [
                f"{at % shown.want.ndim}{f' ({axes[at]})' if axes else ''}"
                for at in (first, second)
            ]
            name = name_in(attempt.info, miss.case, shown.path)
            message = f"`{name}` has the right numbers, but axes {listed(which)} are swapped."
            return Finding("swapped-axes", message, miss)
    return None


def _wrong_shape(attempt: Attempt) -> Finding | None:
    if not (found := _first(attempt, "shape")):
        return None
    miss, difference, name = found
    got, want = difference.got, difference.want
    if want.ndim == got.ndim == 1 and want.dtype.kind in "iu":
        message = (
            f"`{name}` has the wrong length: {brief(got.tolist())}, not {brief(want.tolist())}."
        )
    else:
        axes = axes_of(attempt.info, miss.case, difference)
        named = f"({', '.join(axes)}) = " if axes else ""
        message = f"`{name}` has shape {got.shape}, but it should be {named}{want.shape}."
    return Finding("wrong-shape", message, miss)


def _not_finite(attempt: Attempt) -> Finding | None:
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


def _wrong_type(attempt: Attempt) -> Finding | None:
    if not (found := _first(attempt, "type")):
        return None
    miss, _, name = found
    return Finding("wrong-type", f"`{name}` should hold integers, but it holds floats.", miss)


def _constant_factor(attempt: Attempt) -> Finding | None:
    found = _all_differences(attempt)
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
        np.isfinite(factor) and factor != 0 and agrees(got / factor, difference.want, miss.case)
    )
    return factor if is_scaled else None


def _only_with_argument(attempt: Attempt) -> Finding | None:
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


def _first_item_only(attempt: Attempt) -> Finding | None:
    found = _all_differences(attempt)
    for miss, each in found:
        axes = axes_of(attempt.info, miss.case, each)
        if each.wrong is None or not axes or axes[0] != "B" or each.wrong[0].any():
            return None
    # In a single mask, a first row that happens to be right proves little.
    if len({miss.position for miss, _ in found}) < 2:
        return None
    message = "It is right for the first item of the batch, and wrong for later ones."
    return Finding("first-item-only", message)
