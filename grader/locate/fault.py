"""Chooses the experiments for a wrong answer, and says what they prove."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

from grader.locate.bracket import Bracket, first_of_several, narrowed
from grader.locate.experiments import Experiments, Place
from grader.locate.failing_run import FailingRun, places_of
from grader.locate.swaps import Swapper
from grader.trace.points import CONTROLS, Point

_EDITS, _FEW_EDITS = 200, 20

Proof = Literal[
    "edit",  # one small change on the line makes every case pass
    "result",  # a right value, put in at the last suspect, mends the result
    "output",  # it mends a part of the result
    "onward",  # it leads to more right values, but the result stays wrong
    "rest",  # nothing was mended; these are the lines that could not be cleared
    "change",  # the line changes an argument
]


class Fault(NamedTuple):
    suspects: Sequence[Place]
    proof: Proof
    position: int  # of the case in which that was shown
    cleared: Sequence[Place] = ()
    point: Point | None = None  # where a right value was put in
    values: tuple[Any, Any] | None = None  # the student's first wrong value there, and that one
    unmended: str = ""  # a check that fails even with right values there


def find_fault(experiments: Experiments, shown: int, is_named: bool) -> Fault | None:
    """`shown` is the preferred case. An answer whose mistake `is_named` gets fewer experiments."""
    attempt = experiments.attempt
    fault = _wrong_result(experiments, shown, is_named) if attempt.misses else None
    if fault and fault.unmended and len(fault.suspects) < experiments.few:
        other = next(it.position for it in attempt.misses if it.case.check == fault.unmended)
        second = _wrong_result(experiments, other, is_named)
        both = sorted({*fault.suspects, *(second.suspects if second else ())})
        fault = fault._replace(suspects=both) if len(both) <= experiments.few else fault
    if not attempt.changed:
        return fault
    position = next(at for at, each in enumerate(attempt.outcomes) if each.changed)
    point = experiments.trace(position, watch_arguments=True).changed_at
    changing = [] if point is None else _changing_lines(experiments.points, point)
    if fault:
        return fault._replace(suspects=sorted({*fault.suspects, *changing}), cleared=())
    return Fault(changing, "change", position)


def _changing_lines(points: list[Point], number: int) -> list[Place]:
    """The line that changes an argument, and the one that gave it another name, if any."""
    point = points[number]
    names = [it for it in points[:number] if it.kind == "value" and it.variable == point.variable]
    return places_of([point, *(names[-1:] if point.variable else [])])


def _wrong_result(experiments: Experiments, shown: int, is_named: bool) -> Fault | None:
    attempt = experiments.attempt
    failing = sorted((miss.position for miss in attempt.misses), key=lambda at: at != shown)
    position = next(filter(attempt.key.steps, failing), None)
    if position is None:
        return _without_steps(experiments, shown, is_named)
    run = FailingRun(experiments, position)
    swapper = Swapper(run)
    is_unlike = run.trace.right[0] or run.trace.is_cut_short
    if is_unlike or (last := narrowed(run, swapper, is_named and not run.failure)) is None:
        return _without_steps(experiments, position, is_named)
    is_named &= not run.failure  # an exception can hide a second fault
    is_settled = last.proof and len(last.suspects) == 1
    first = last if is_settled or is_named else first_of_several(run, swapper, last)
    suspects, unproved = _suspects(run, swapper, first, last)
    edits = _FEW_EDITS if is_named else _EDITS
    is_wide = len(suspects) > experiments.few + is_named
    edited = None
    if is_wide or (unproved and not is_named):
        edited = _edited_line(experiments, position, [*suspects, *unproved], edits)
    elif swapper.has_wrong_shape and any(map(run.is_odd_size, first.members)):
        edited = _edited_line(experiments, position, first.unlikely, edits)
    if edited and first.proof and first.proof.passes and edited in places_of([first.end]):
        suspects = [edited]  # the swap there has a value to show
    elif edited:
        return Fault([edited], "edit", position, [it for it in run.right_places() if it != edited])
    if len(suspects) > experiments.few + 1:  # they are many anyway, so leave nothing out
        suspects = list({*suspects, *last.suspects, *unproved})
    if len(suspects) > 2 * experiments.few + 1:  # to mark nearly every line would say nothing
        return None
    return _with_evidence(Fault(sorted(suspects), "rest", position), run, swapper, first, is_named)


def _suspects(
    run: FailingRun, swapper: Swapper, first: Bracket, last: Bracket
) -> tuple[list[Place], list[Place]]:
    """The lines to mark, and the others that nothing clears."""
    controls = places_of(it for it in run.points if it.kind in CONTROLS)
    suspects = dict.fromkeys([*first.suspects, *places_of(swapper.wrong_branches())])
    if not first.proof and not run.failure:
        suspects |= dict.fromkeys(controls)
    # Less likely lines are marked too, for as long as the marks stay few enough to be a help.
    others = places_of([last.end]) * (first is not last)
    if first.proof and run.status(first.end) == "neutral":
        others += places_of(run.first_reader_of(first.end))
    others += [it for it in first.unproved if it not in first.unlikely] + first.doubtful
    for place in others:
        suspects |= {place: None} if len(suspects) < run.experiments.few else {}
    return list(suspects), [it for it in (*first.unproved, *controls) if it not in suspects]


def _without_steps(experiments: Experiments, position: int, is_named: bool) -> Fault | None:
    """For a case that no right values describe, such as a random one."""
    everywhere = places_of(experiments.points)
    failure = experiments.attempt.outcomes[position].failure
    raised = [it for it in everywhere if failure and experiments.is_place_of(failure, it)]
    if len(everywhere) == 1 and (raised or not failure):
        return Fault(everywhere, "rest", position)
    if not is_named and (edited := _edited_line(experiments, position, everywhere, _EDITS)):
        return Fault([edited], "edit", position)
    return Fault(raised, "rest", position) if raised else None


def _edited_line(
    experiments: Experiments, position: int, places: list[Place], most: int
) -> Place | None:
    """The first of the lines on which one small change makes every case pass."""
    cases = range(len(experiments.attempt.key.cases))
    edits = ((place, code) for place in dict.fromkeys(places) for code in experiments.edits(place))
    for place, code in islice(edits, most):
        if experiments.passes([position], code) and experiments.passes(cases, code):
            return place
    return None


def _with_evidence(
    fault: Fault, run: FailingRun, swapper: Swapper, bracket: Bracket, is_named: bool
) -> Fault:
    """Clears lines only if the fault is shown to be the only one."""
    tried, misses = bracket.proof, run.experiments.attempt.misses
    # A known mistake that fits every case is the only one, unless a probe alone shows a part of it.
    shown_plainly = {it.case.check for it in misses if it.case.is_plain}
    is_alone = is_named and all(it.case.check in shown_plainly for it in misses)
    if tried:
        proof: Proof = "result" if tried.passes else "output" if tried.mends else "onward"
        values = swapper.first_difference(tried.swap)
        own = run.first_value(bracket.end)
        # A value of another size may lead on only by broadcasting, and would mislead.
        if tried.mends or (own and own.size == tried.swap.step.summaries[0].size):
            fault = fault._replace(proof=proof, point=bracket.end, values=values)
    if tried and tried.passes and not is_named:
        others = swapper.mends_elsewhere(tried.swap)
        fault = fault._replace(unmended=next((it for it in others if others[it] is False), ""))
        is_alone = all(others.values())
    if not (is_alone and (tried.passes if tried else bracket.is_tight)):
        return fault
    cleared = set(run.right_places())
    if run.status(bracket.end) == "odd":  # or the swap may have made up for a later line
        cleared.update(run.places_after(bracket.end))
    return fault._replace(cleared=sorted(cleared.difference(fault.suspects, bracket.unproved)))
