"""Closes in on the fault in one failing case, from both sides.

From above: a value that a right answer also computes clears the lines that made it. From below: if
a right answer's value, put in at some point, mends the result, then what follows is sound.
"""

import math
from collections.abc import Iterator

from grader.locate.failing_run import FailingRun, Status, places_of
from grader.locate.swaps import Swapper, Tried, are_alike
from grader.trace.points import CONTROLS, Point

_TRIES = 20  # for each move of the lower side
_TRIES_ON_THE_LINE, _TRIES_ABOVE_THE_LINE = 2, 4  # once a single line is left


class Bracket:
    """The points that may hold the fault: `end`, and what it needs back to the last right ones."""

    def __init__(self, run: FailingRun, end: Point, proof: Tried | None = None) -> None:
        self._run, self.end, self.proof = run, end, proof
        readers = run.first_reader_of(end) if self._may_be_unfinished() else []
        self.members = self._members(is_wrong=not readers and bool(proof or not run.failure))
        suspects = [point for point, status in self.members.items() if status == "odd"]
        suspects += [] if end.is_alias and suspects and proof else [end]
        if any(it.kind == "loop" for it in [end, *suspects]):
            suspects += [it for it in self.members if it.kind == "branch"]
        # In a call of several lines, a line that only looks an argument up may have the wrong one.
        lookups = [it for it in self.members if it.number in end.needs and run.is_lookup(it)]
        suspects += [it for it in lookups if end.span[0] <= it.span[0] <= end.span[2]]
        if readers or (proof and self._may_be_unfinished()):  # the step may be in a skipped branch
            suspects += [it for it in run.skipped_branches if it.number > end.number][:1]
        self.suspects = places_of(suspects + readers)
        neutral = [it for it, status in self.members.items() if status == "neutral"]
        neutral.sort(key=lambda it: -it.number)
        # The lines that nothing clears, though nothing speaks against them. The nearest first.
        self.unproved = [place for it in neutral for place in places_of([it])]
        # A right value may be in the wrong role, if it is only looked up or repeats another.
        doubtful = [it for it in self.members if run.is_lookup(it) or it in run.repeats]
        self.doubtful = places_of(it for it in doubtful if it.variable)
        self.unlikely = places_of(filter(run.only_reads_sizes, neutral))

    @property
    def is_tight(self) -> bool:
        """Whether one line is left, and all that it needs has the reference's values."""
        run, above = self._run, [it for it in self.members if places_of([it]) != self.suspects]
        is_whole = self.proof.passes if self.proof else len(run.last_points()) == 1
        return (
            is_whole
            and len(self.suspects) == 1
            and all(
                run.only_reads_sizes(it)
                or (run.follows_the_reference(it) and it not in run.repeats)
                for it in above
            )
        )

    def _may_be_unfinished(self) -> bool:
        """Whether the swap may only make up for a step that a later line lacks or gets wrong.

        So it is if it replaces a right value that is no mere repeat, or puts in the final result.
        """
        run, own = self._run, self._run.first_value(self.end)
        if not (self.proof and own) or self.end in run.repeats:
            return False
        if own.has_numbers_of(self.proof.swap.step.summaries[0]):
            return False
        is_step = run.status(self.end) == "right" or (
            own.size > 1 and not run.right.distinctive.isdisjoint(run.right.same_as(own))
        )
        is_final = self.proof.swap.numbers[-1] in run.right.results
        return (is_step and not run.is_lookup(self.end)) or is_final

    def _members(self, is_wrong: bool) -> dict[Point, Status]:
        """What an alias passes on is as wrong as the alias, even if it would be right elsewhere."""
        run, time, members = self._run, self._time_of_first_wrong_turn(), dict[Point, Status]()
        waiting = [(it, is_wrong and self.end.is_alias) for it in self.end.needs]
        while waiting:
            number, is_wrong = waiting.pop()
            point = run.points[number]
            status = None if point in members or point is self.end else run.status(point, time)
            if status:
                is_wrong &= point.kind not in CONTROLS and not run.is_filled(point)
                members[point] = "odd" if is_wrong else status
                if members[point] != "right":
                    waiting += [(it, is_wrong and point.is_alias) for it in point.needs]
        return members

    def _time_of_first_wrong_turn(self) -> float:
        seen, swap = self._run.seen(self.end), self.proof and self.proof.swap
        if seen and swap and swap.shape is None:
            for time, own, right in zip(seen.times, seen.first, swap.step.summaries, strict=False):
                if not are_alike(own, right):
                    return time
        return math.inf


def narrowed(run: FailingRun, swapper: Swapper, is_named: bool) -> Bracket | None:
    """Moves the lower side up by swaps that mend the result. None if there is nowhere to start."""
    # Of several wrong outputs, the one that needs least is nearest to the fault.
    starts = sorted((Bracket(run, it) for it in run.last_points()), key=lambda it: len(it.members))
    if not starts:
        return None
    bracket, ends = starts[0], set[Point]()  # in a loop, points need each other
    while not (is_named and bracket.is_tight) and (
        found := next((it for it in _trials(bracket, swapper, ends, False) if it.mends), None)
    ):
        ends.add(found.swap.point)
        bracket = Bracket(run, found.swap.point, found)
    return bracket


def first_of_several(run: FailingRun, swapper: Swapper, bracket: Bracket) -> Bracket:
    """Moves it on by swaps that lead to more right values, though the result stays wrong."""
    gain = 0
    while better := [it for it in _trials(bracket, swapper, set(), True) if it.gain > gain]:
        best = max(better, key=lambda it: it.gain)
        bracket, gain = Bracket(run, best.swap.point, best), best.gain
    return bracket


def _trials(
    bracket: Bracket, swapper: Swapper, but: set[Point], with_gain: bool
) -> Iterator[Tried]:
    points = dict(bracket.members)
    if not bracket.proof:
        points[bracket.end] = "odd"
    goal = bracket.proof and bracket.proof.swap
    swaps = swapper.ranked({it: points[it] for it in points if it not in but}, goal)
    if with_gain:  # that is weak evidence against a value which looks right
        swaps = [it for it in swaps if points[it.point] == "odd" or swapper.corrects(it)]
    if len(bracket.suspects) == 1:  # on that line, a swap only sharpens the message
        inside = [it for it in swaps if places_of([it.point]) == bracket.suspects]
        outside = [it for it in swaps if places_of([it.point]) != bracket.suspects]
        swaps = inside[:_TRIES_ON_THE_LINE] + outside[:_TRIES_ABOVE_THE_LINE]
    return filter(None, (swapper.tried(swap, with_gain) for swap in swaps[:_TRIES]))
