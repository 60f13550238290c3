"""Adds the student's own code to a verdict, with its suspect lines marked."""

import ast
from dataclasses import replace
from typing import Any

import numpy as np

from grader.base.verdicts import Line, Verdict
from grader.base.wire import pack
from grader.course.key import KeyCase, arguments
from grader.diagnose.wording import brief, digits_to_tell, kind_of, shortened
from grader.judge.answers import Answers, FunctionText
from grader.judge.attempt import Attempt, assess
from grader.judge.compare import differences
from grader.judge.scoring import Judge, Trial
from grader.locate.experiments import Experiments, definition_in
from grader.locate.fault import Fault, find_fault
from grader.run.limits import Stopped

NO_MARKS = "The grader failed to mark the faulty lines. The score does not depend on that."
_MAX_LINES = 30
_MAX_LINE_LENGTH = 200
_NUMBERS_SHOWN = 5
_WITH_THE_RIGHT_VALUE = {
    "result": "the rest of your code gives the right result",
    "output": "a part of the result comes right",
    "onward": "more of your values match a right answer's. The result stays wrong, so there may "
    "be a second fault after this one",
}


def with_lines(verdict: Verdict, judge: Judge) -> Verdict:
    """This shows right values to the student's code, so settle every score before calling it."""
    trial = judge.result(verdict.name).trial
    if verdict.position is None or not (trial and trial.attempt):
        return verdict
    try:
        with np.errstate(all="ignore"):
            return _located(verdict, trial, judge.answers)
    except Stopped:  # the student's code hung or crashed in an experiment
        return verdict
    except Exception as error:
        cause = shortened(f"{type(error).__name__}: {error}", _MAX_LINE_LENGTH)
        return replace(verdict, about_lines=f"{NO_MARKS}\n    {cause}")


def _located(verdict: Verdict, trial: Trial, answers: Answers) -> Verdict:
    attempt, shown, texts = trial.attempt, verdict.position, answers.definitions(verdict.name)
    assert attempt and shown is not None
    if not (texts and texts[0] and (definition := definition_in(texts[0]))):
        return verdict
    header = Fault([(0, definition.lineno)], "rest", shown)
    if verdict.mistake == "wrong-signature":
        return replace(verdict, lines=_listing(texts[:1], header))
    if words := _other_default(attempt, shown, trial, answers):
        verdict = replace(verdict, mistake=verdict.mistake or "wrong-signature")
        return replace(verdict, lines=_listing(texts[:1], header), about_lines=words)
    experiments = Experiments(attempt, answers, trial.replaced, texts)
    if (fault := find_fault(experiments, shown, verdict.is_named)) is None or not fault.suspects:
        return verdict
    if fault.position != shown:
        fault = fault._replace(cleared=())
    about = _about(fault, experiments.texts, attempt.key.cases[fault.position], shown)
    return replace(verdict, lines=_listing(experiments.texts, fault), about_lines=about)


def _other_default(attempt: Attempt, position: int, trial: Trial, answers: Answers) -> str:
    """Says so if the failing case passes once a default of the task's is passed outright."""
    info, case = attempt.info, attempt.key.cases[position]
    args = arguments(case) if case.is_plain else info.parameters
    left_out = info.parameters[len(args) :]
    own = answers.signature(info.name)[len(args) :] if left_out else []
    for count, (name, parameter) in enumerate(zip(left_out, own, strict=False), 1):
        if parameter.default != (default := repr(info.defaults[name])):
            request = pack([None, args + [info.defaults[it] for it in left_out[:count]]])
            run = answers.run(info.name, [replace(case, request=request)], trial.replaced)
            if assess(attempt.key, position, run.outcomes[0])[1] and not attempt.right[position]:
                return (
                    f"Your default for `{parameter.name}` is {parameter.default}, but the task's "
                    f"is {default}. With the task's, the case below passes."
                )
    return ""


def _listing(texts: list[Any], fault: Fault) -> list[Line]:
    """The function and its suspect helpers, without docstrings. Of a long one, the suspect part."""
    rows = []
    for at, text in enumerate(texts):
        if at == 0 or any(function == at for function, _ in fault.suspects):
            source = text.source.split("\n")
            for number in _line_numbers(text):
                mark: Any = "cleared" * ((at, number) in fault.cleared)
                mark = "suspect" if (at, number) in fault.suspects else mark
                code = shortened(source[number - 1].rstrip(), _MAX_LINE_LENGTH)
                rows += [Line(text.cell, number + text.offset, code, mark)] if code else []
    marked = [at for at, row in enumerate(rows) if row.mark == "suspect"]
    nearest = sorted(range(len(rows)), key=lambda at: min(abs(at - each) for each in marked))
    return [rows[at] for at in sorted(nearest[:_MAX_LINES])]


def _line_numbers(text: FunctionText) -> list[int]:
    node: Any = definition_in(text)
    first = node.body[0]
    docstring = range(first.lineno, first.end_lineno + 1) if ast.get_docstring(node) else ()
    return [it for it in range(node.lineno, node.end_lineno + 1) if it not in docstring]


def _about(fault: Fault, texts: list[FunctionText], case: KeyCase, shown: int) -> str:
    if fault.proof == "edit":
        return "One small change to the marked line makes every case pass."
    if fault.proof == "change":
        return "The last marked line is the first to change an argument."
    if not (point := fault.point) or not fault.values:
        return ""
    text = texts[point.function]
    first, start, last, end = point.span
    what = f"`{point.variable}` after line {last + text.offset}"
    if point.kind == "loop":
        what = f"`{point.variable}` after the loop of line {first + text.offset}"
    elif not point.variable:
        code = text.source.split("\n")[first - 1].encode()[start : end if first == last else None]
        code += b" ..." * (first != last)
        what = f"`{shortened(code.decode().replace('`', ''), 60)}` on line {first + text.offset}"
    where = "the case below" if fault.position == shown else "another failing case"
    words = f"In {where}, when {what} is given the expected value, "
    words += f"{_WITH_THE_RIGHT_VALUE[fault.proof]}."
    if fault.unmended:
        words += f' The check "{fault.unmended}" fails even so, so there may be a second fault.'
    return words + _side_by_side(*fault.values, case)


def _side_by_side(yours: Any, right: Any, case: KeyCase) -> str:
    """Names the first place where the values differ, and shows both on lines of their own."""
    exact = replace(case, rtol=1e-6, atol=0, within={}, measure=None)
    found = next(differences(yours, right, exact), None)
    if found is None:
        return ""
    place, shape = "".join(f"[{key!r}]" for key in found.path), ""
    if found.wrong is not None and found.wrong.ndim:
        gaps = np.nan_to_num(np.abs(found.got - found.want.astype(float)), nan=np.inf)
        *row, at = np.unravel_index(np.argmax(gaps >= gaps.max() / 10), gaps.shape)
        start = max(0, min(at - 1, gaps.shape[-1] - _NUMBERS_SHOWN))
        stop = min(start + _NUMBERS_SHOWN, gaps.shape[-1])
        pair = [each[(*row, slice(start, stop))] for each in (found.got, found.want)]
        digits = digits_to_tell(*(each[at - start] for each in pair))
        cells = [[f"{it + 0.0:.{digits}g}" for it in each.tolist()] for each in pair]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        texts = ["  ".join(map(str.rjust, each, widths)) for each in cells]
        place += f"[{', '.join([*map(str, row), f'{start}:{stop}'])}]"
        shape = f" of shape {gaps.shape}"
    elif found.kind == "values":
        texts = [brief(found.got), brief(found.want)]
    elif found.kind == "type" and isinstance(found.got, np.ndarray):
        texts = [f"{brief(each)} ({each.dtype})" for each in (found.got, found.want)]
    else:
        texts = [kind_of(found.got), kind_of(found.want)]
    where = f" At `{place}`{shape}:" if place else ""
    return f"{where}\n    yours     {texts[0]}\n    expected  {texts[1]}"
