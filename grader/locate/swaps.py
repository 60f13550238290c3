"""Which right values to put in at which points, the likeliest first, and what comes of it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from grader.course.key import IN_A_PART, Step
from grader.locate.experiments import Seen
from grader.locate.failing_run import FailingRun, Status
from grader.trace.points import CONTROLS, Point
from grader.trace.summary import Summary, summary

_AN_ARGUMENT = -2  # in place of a step's answer
_Option = tuple[float, Step, list[int]]  # a cost, and a step with the numbers of its values


class Swap(NamedTuple):
    """Right values to put in at a point, one for each time that it is reached."""

    point: Point
    step: Step
    numbers: list[int]  # of the step's values, among the right ones
    shape: tuple[int, ...] | None = None  # if they are to be cut up for a loop, or reshaped

    @property
    def values(self) -> list[Any]:
        whole = self.step.values
        return whole if self.shape is None else list(np.reshape(whole, (-1, *self.shape)))


class Tried(NamedTuple):
    swap: Swap
    mends: bool  # the result, or one of several outputs
    passes: bool
    gain: int  # how many more right values it leads to


class Swapper:
    """A *cost* ranks the swaps. It only decides what is tried first, and proves nothing."""

    def __init__(self, run: FailingRun) -> None:
        self._run, self._right = run, run.right
        self._tried: dict[tuple[Any, ...], Tried] = {}
        faults = run.experiments.attempt.faults(run.position, run.trace.outcomes[0])
        self.has_wrong_shape = not faults or any(each.kind != "values" for each in faults)

    def ranked(self, points: Mapping[Point, Status], goal: Swap | None) -> list[Swap]:
        """`goal` is a swap further down that is known to help."""
        run, options, odd = self._run, list[tuple[float, int, Swap]](), 0
        steps = self._missing_steps(goal)
        for point in sorted(points, key=run.time_of):
            seen, status = run.seen(point), points[point]
            if point.kind in CONTROLS or (point.kind == "change" and seen and seen.turns > 1):
                continue
            fitting = [
                (cost + misfit, Swap(point, step, numbers, shape))
                for cost, step, numbers in self._options(point, status, steps)
                for misfit, shape in self._fits(point, status, step, numbers[0])
            ]
            own = odd if status == "odd" else 0 if point in run.repeats else 1
            for rank, (cost, swap) in enumerate(sorted(fitting, key=lambda it: it[0])[:8]):
                options.append((own + cost + rank / 2, len(options), swap))
            odd += status == "odd"
        return [swap for _, _, swap in sorted(options)]

    def _missing_steps(self, goal: Swap | None) -> list[_Option]:
        """Those before the goal that the student's code lacks. The first that it lacks is cheap."""
        right, best = self._right, dict[tuple[int, ...], _Option]()
        beyond: dict[int, float] = {}  # by answer: how far it has got since a value in common
        finished: set[int] = set()
        for step, numbers in right.steps:
            if step.answer in finished:
                continue
            if goal and numbers == goal.numbers:  # it may also stand for a variable's earlier value
                finished |= {step.answer, *([IN_A_PART] if step.answer == 0 else [])}
            is_distinctive = not right.distinctive.isdisjoint(numbers)
            if is_distinctive and self._run.computed.issuperset(numbers):
                beyond[step.answer] = 0
                continue
            cost = beyond.setdefault(step.answer, 0) + {0: 0, IN_A_PART: 1}.get(step.answer, 0.5)
            if cost < best.get(tuple(numbers), [np.inf])[0]:
                best[tuple(numbers)] = cost, step, numbers
            beyond[step.answer] += 1 if is_distinctive and max(numbers) >= right.given else 0.1
        return list(best.values())

    def _options(self, point: Point, status: Status, missing: list[_Option]) -> list[_Option]:
        run, right, own = self._run, self._right, self._run.first_value(point)
        if own and status == "right" and run.is_lookup(point) and not run.is_filled(point):
            # Anything but another part of the arguments would make up for a fault elsewhere.
            return [it for it in missing if max(it[2]) < right.given] + [
                (1.5, Step(_AN_ARGUMENT, number, [right.values[number]], [found]), [number])
                for number, found in enumerate(right.summaries[: right.given])
                if found.layout == own.layout and number not in run.computed
            ]
        # Its last operation may be one too many. Then an operand has the right value already.
        operands = run.found_in({at: it for at, it in run.trace.seen.items() if at in point.needs})
        return missing + [
            (0.7, step, numbers)
            for step, numbers in (right.steps if own and status == "odd" else ())
            if not step.answer and operands.issuperset(numbers) and numbers[0] in right.distinctive
            if own and step.summaries[0].layout == own.layout
        ]

    def _fits(
        self, point: Point, status: Status, step: Step, number: int
    ) -> Iterator[tuple[float, tuple[int, ...] | None]]:
        """The shapes in which a step's values may stand at a point, each with a cost."""
        seen, right, is_distinctive = (
            self._run.seen(point),
            step.summaries[0],
            number in self._right.distinctive,
        )
        if not seen:  # it raised
            yield 1 if is_distinctive else 4, None
            return
        own = seen.first[0]
        if not own or all(map(are_alike, seen.first, step.summaries)):
            return
        if (
            is_distinctive
            and status != "odd"
            and self._run.is_filled(point)
            and self._is_start(own)
        ):
            return  # to start from a finished result would only hide the fault in making it
        is_cut_short = bool(self._run.failure) and seen.turns < len(step.values)
        misfit = 0 if seen.turns == len(step.values) or is_cut_short else 2
        if own.has_numbers_of(right):  # in another shape, or as floats in place of ints
            yield misfit - 2, None
        elif own.layout == right.layout:
            is_size = own.is_trivial and own.size == 1
            is_rich = own.size > 1 and not own.is_trivial
            yield (
                misfit + 3 * (is_size and is_distinctive) + 2 * (is_rich and not is_distinctive),
                None,
            )
        elif (
            own.layout[0] in (right.layout[0], "N")
            and is_distinctive
            and not (own.is_trivial and own.size == 1)
        ):
            yield misfit + 1 + (0 if self.has_wrong_shape or status != "odd" else 2), None
        is_as_large = own.size * seen.turns == right.size * len(step.values) > 0
        if (
            status == "odd"
            and own.layout != right.layout
            and is_as_large
            and _are_arrays(seen, step)
        ):
            yield 0.5, tuple(int(it) for it in own.layout.strip("(,)").split(",") if it)

    def _is_start(self, value: Summary) -> bool:
        """Zeros, an empty list, or a copy of an argument."""
        return not value.length or any(it < self._right.given for it in self._right.matching(value))

    def corrects(self, swap: Swap) -> bool:
        """Whether it changes only a size, a shape, a type or which right value is repeated."""
        own, right = self._run.first_value(swap.point), swap.step.summaries[0]
        is_argument = max(swap.numbers) < self._right.given
        is_slight = bool(own and (own.is_trivial or own.has_numbers_of(right)))
        return is_slight or is_argument or swap.point in self._run.repeats

    def tried(self, swap: Swap, with_gain: bool) -> Tried | None:
        """None if there is no time left."""
        key = swap.point, *swap.step[:2], swap.shape, with_gain
        if key not in self._tried and self._run.experiments.has_time:
            self._tried[key] = self._try(swap, with_gain)
        return self._tried.get(key)

    def _try(self, swap: Swap, with_gain: bool) -> Tried:
        run, number = self._run, swap.point.number
        trace = run.experiments.trace(run.position, {number: swap.values}, with_gain)
        wrong = run.wrong_parts(trace)
        mends = wrong == set() or (wrong is not None and wrong < (run.wrong or set()))
        own = run.first_value(swap.point)
        only_reshapes = own and own.has_numbers_of(swap.step.summaries[0]) and not run.failure
        if mends or only_reshapes or number not in trace.seen:
            return Tried(swap, mends, wrong == set(), 0)
        put_in = run.found_in({number: trace.seen.pop(number)}).union(swap.numbers)
        found, time = run.found_in(trace.seen), run.time_of(swap.point)[0]
        later = run.found_in({at: it for at, it in run.trace.seen.items() if it.times[0] > time})
        gained = (found - run.computed - put_in) & self._right.distinctive
        has_lost = bool((later - found) & self._right.distinctive)
        return Tried(
            swap, False, False, sum(it >= self._right.given for it in gained) * (not has_lost)
        )

    def wrong_branches(self) -> Iterator[Point]:
        """Each `if` that was reached once, and whose other way gives the right result."""
        run = self._run
        for point in (it for it in run.points if it.kind == "branch"):
            seen = run.seen(point)
            if seen and seen.turns == 1 and seen.first[0]:
                other_way = {point.number: [not seen.first[0].length]}
                yield from [point] * run.experiments.trace(run.position, other_way).right[0]

    def mends_elsewhere(self, swap: Swap) -> dict[str, bool | None]:
        """For each other check that fails: whether the same step mends a case of it too.

        None where that cannot be tried.
        """
        experiments, number = self._run.experiments, swap.point.number
        key, misses = experiments.attempt.key, experiments.attempt.misses
        found: dict[str, bool | None] = {it.case.check: None for it in misses}
        del found[key.cases[self._run.position].check]
        for position, case, *_ in misses if swap.shape is None else ():
            if found.get(case.check, True) is None and case.is_plain and experiments.has_time:
                for step in (it for it in key.steps(position) if it[:2] == swap.step[:2]):
                    trace = experiments.trace(position, {number: step.values}, shown=number)
                    if len(trace.values) == len(step.values) and not trace.is_cut_short:
                        found[case.check] = trace.right[0]
        return found

    def first_difference(self, swap: Swap) -> tuple[Any, Any] | None:
        """The student's first value that differs from the swap's, and the swap's."""
        own = self._run.experiments.trace(self._run.position, shown=swap.point.number).values
        pairs = zip(own, swap.values, strict=False)
        return next((it for it in pairs if not are_alike(*map(summary, it))), None)


def are_alike(own: Summary | None, right: Summary | None) -> bool:
    return bool(own and right and own.is_like(right) and own.has_floats == right.has_floats)


def _are_arrays(seen: Seen, step: Step) -> bool:
    """Whether each side's values are arrays of one shape."""
    sides = [{each.layout if each else "?" for each in it} for it in (seen.first, step.summaries)]
    return all(len(side) == 1 and min(side).startswith("(") for side in sides)
