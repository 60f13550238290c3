"""What can be said of a wrong answer that is no known mistake. Each finding states only facts."""

from grader.judging.attempt import Attempt
from grader.judging.findings import conditions, form, raised, values
from grader.judging.findings.finding import Finding

_MOST_TELLING_FIRST = (
    form.no_return,
    form.swapped_outputs,
    form.wrong_structure,
    form.swapped_axes,
    form.wrong_shape,
    values.measured_fault,
    values.not_finite,
    form.wrong_type,
    values.constant_factor,
    raised.known_exception,
    conditions.only_with_argument,
    conditions.first_item_only,
    values.constant_offset,
    values.misplaced_values,
    values.nearly_right,
    conditions.changed_argument,
)


def general_finding(attempt: Attempt) -> Finding | None:
    return next(filter(None, (finder(attempt) for finder in _MOST_TELLING_FIRST)), None)
