"""One traced run of a failing case, and which of its values a right answer computes too."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

from grader.locate.experiments import Experiments, Place, Seen, Trace
from grader.locate.right_values import right_values
from grader.trace.points import Point
from grader.trace.summary import Summary

# right: a right answer computes it too. odd: none does. neutral: it shows nothing, as a length.
Status = Literal["right", "odd", "neutral"]


def places_of(points: Iterable[Point]) -> list[Place]:
    return sorted({(point.function, line) for point in points for line in point.lines})


class FailingRun:
    def __init__(self, experiments: Experiments, position: int) -> None:
        self.experiments, self.position, self.points = experiments, position, experiments.points
        self.right = right_values(experiments.attempt.key, position)
        self.trace = experiments.trace(position, with_summaries=True)
        self.failure = self.trace.outcomes[0].failure
        self.wrong = self.wrong_parts(self.trace)
        self.computed = self.found_in(self.trace.seen)
        filled = {it.variable for it in self.points if it.kind in ("change", "loop")}
        self._starts = {it.variable: it for it in self.points[::-1] if it.variable in filled}

    def seen(self, point: Point) -> Seen | None:
        return self.trace.seen.get(point.number)

    def first_value(self, point: Point) -> Summary | None:
        return seen.first[0] if (seen := self.seen(point)) else None

    def time_of(self, point: Point) -> tuple[float, int]:
        return seen.times[0] if (seen := self.seen(point)) else math.inf, point.number

    def wrong_parts(self, trace: Trace) -> set[Any] | None:
        """The paths of the wrong parts of the result. None if it raised."""
        if (outcome := trace.outcomes[0]).failure:
            return None
        return {each.path for each in self.experiments.attempt.faults(self.position, outcome)}

    def found_in(self, points: Mapping[int, Seen]) -> set[int]:
        """The right values that those points gave, by their numbers."""
        found = set()
        for seen in points.values():
            for each in filter(None, seen.first):
                found.update(self.right.same_as(each))
            found.update(self.right.matching(seen.joined) if seen.joined else ())
        return found

    def status(self, point: Point, before: float = math.inf) -> Status | None:
        """Of the values that it gave before that time. None if it gave none."""
        seen, right = self.seen(point), self.right
        if not seen or seen.times[0] > before:
            return None
        if seen.joined and not right.distinctive.isdisjoint(right.matching(seen.joined)):
            return "right"
        values = [each for time, each in zip(seen.times, seen.first, strict=True) if time <= before]
        found = {self._status(point, each, seen.turns > 1) for each in values}
        if "odd" in found:
            return "odd"
        has_unseen_turns = len(values) == len(seen.first) < seen.turns
        return "right" if "right" in found and not has_unseen_turns else "neutral"

    def _status(self, point: Point, value: Summary | None, is_repeated: bool) -> Status:
        right = self.right
        distinctive = right.distinctive if is_repeated else right.distinctive_outside_loops
        if value and not distinctive.isdisjoint(right.same_as(value)):
            return "right"
        if not value or right.matching(value) or (self.is_filled(point) and not value.length):
            return "neutral"
        return "right" if is_repeated and right.has_piece(value) else "odd"

    def is_filled(self, point: Point) -> bool:
        """Whether it starts a variable that later statements fill or change."""
        return point.kind == "value" and self._starts.get(point.variable) is point

    def follows_the_reference(self, point: Point) -> bool:
        """Whether it gives a value of the reference's, and none before that one is lacking."""
        value, steps = self.first_value(point), self.right.of_reference
        at = (
            next((steps.index(it) for it in self.right.same_as(value) if it in steps), None)
            if value
            else None
        )
        return at is not None and self.computed.issuperset(steps[:at])

    def is_odd_size(self, point: Point) -> bool:
        value = self.first_value(point)
        return bool(value and value.is_trivial) and self.status(point) == "odd"

    def is_lookup(self, point: Point) -> bool:
        """Whether its value is an argument or a part of one, as that of `params["W1"]` is."""
        value = self.first_value(point)
        same = self.right.same_as(value) if value else []
        return not point.is_alias and any(
            it < self.right.given and it in self.right.distinctive for it in same
        )

    def only_reads_sizes(self, point: Point) -> bool:
        """As `B, T, D = x.shape` does."""
        value = self.first_value(point)
        return bool(value and not value.has_floats and point.names and not point.needs)

    @cached_property
    def repeats(self) -> set[Point]:
        """The points that give the same right value as another, as a copied line does."""
        givers = defaultdict(list)
        for point in self.points:
            if (seen := self.seen(point)) and not point.is_alias:
                for value in self.found_in({point.number: seen}) & self.right.distinctive:
                    givers[value].append(point)
        return {
            point
            for points in givers.values()
            for point in points
            for other in points
            if other is not point and not {point.number, other.number} & (point.needs | other.needs)
        }

    @cached_property
    def skipped_branches(self) -> list[Point]:
        """Each `if` or `elif` that was never reached."""
        return [it for it in self.points if it.kind == "branch" and not self.seen(it)]

    def first_reader_of(self, point: Point) -> list[Point]:
        """The first point of another line that uses its value and gives no right one, if any."""
        readers, reached = list[Point](), [point]
        for each in reached:
            for reader in self.points:
                if each.number in reader.needs and reader not in reached and self.seen(reader):
                    passes_on = reader.is_alias or reader.outputs or reader.lines <= point.lines
                    (reached if passes_on else readers).append(reader)
        if any(
            self.status(it) == "odd" and it.lines <= point.lines for it in reached[1:] if it.lines
        ):
            return []  # it goes wrong within its own line
        spoilt = [it for it in readers if self.status(it) != "right"]
        first = sorted(spoilt or readers, key=self.time_of)[:1]
        # A line on the way that leaves the value as it is has not done what it was meant to.
        own = self.first_value(point)
        later = [
            it
            for it in self.points
            if it.variable and it.needs & {each.number for each in [*reached, *readers]}
        ]
        idle = [it for it in later if own and (its := self.first_value(it)) and its.is_like(own)]
        return first + [it for it in idle if it.kind == "value"]

    def right_places(self) -> list[Place]:
        """The lines whose last value is a right one."""
        last = {at: it for it in sorted(self.points, key=self.time_of) for at in places_of([it])}
        return [place for place, point in last.items() if self.status(point) == "right"]

    def places_after(self, point: Point) -> list[Place]:
        """The lines that lie between a point and the result."""
        reached = [point]
        for each in reached:
            reached += [it for it in self.points if each.number in it.needs and it not in reached]
        needed = [it for it in reached if it.kind == "return" and not it.function]
        for each in needed:
            needed += [it for it in reached if it.number in each.needs and it not in needed]
        return places_of(filter(self.seen, needed))

    def last_points(self) -> list[Point]:
        """Where it raised, or else where it returns each wrong output."""
        if failure := self.failure:
            is_there = self.experiments.is_place_of
            on_line = [
                it for it in self.points if any(is_there(failure, at) for at in places_of([it]))
            ]
            raised = [] if self.trace.raised_at is None else [self.points[self.trace.raised_at]]
            stores = [it for it in on_line if it.kind == "change"]
            return ([it for it in raised if it in on_line] or stores or on_line or raised)[:1]
        returns = [it for it in self.points if it.kind == "return" and not it.function]
        last = sorted(filter(self.seen, returns), key=lambda it: self.trace.seen[it.number].times)
        if not last or len(last[-1].outputs) != len(self.experiments.attempt.info.returns):
            return last[-1:]
        wrong = sorted({path[0] for path in self.wrong or () if path and type(path[0]) is int})
        return [self.points[last[-1].outputs[at]] for at in wrong] or last[-1:]
