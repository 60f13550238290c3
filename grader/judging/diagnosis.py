"""Turns a failed attempt into a verdict that fits one screen."""

import re
import textwrap
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from grader.judging.attempt import Attempt, Miss
from grader.judging.compare import Difference
from grader.judging.findings import general_finding
from grader.judging.findings.conditions import changed_argument
from grader.judging.known import recognise_mistake
from grader.judging.subject import Subject
from grader.judging.wording import (
    LINE_WIDTH,
    brief,
    compare_window,
    describe_case,
    listed,
    name_in,
    probe_of,
)
from grader.results import Comparison, Verdict
from grader.running.outcome import Failure

_LIMIT_WORDS = {
    "MemoryError": "It asked for more memory than the limit allows.",
    "OutputFlood": "It printed more than the limit of {text} characters of output.",
    "SystemExit": "It called `exit`. A function hands its result back with `return`.",
    "EOFError": "It waits for `input()`, which nobody types during a check.",
}


def diagnose(attempt: Attempt, subject: Subject, called: Collection[str]) -> Verdict:
    info = attempt.info
    verdict = Verdict(info.name, "failed", attempt.score, info.points or 0, checks=attempt.checks)
    raised = [miss for miss in attempt.misses if miss.outcome.failure]
    for miss in raised:
        assert miss.outcome.failure
        if final := explain_special(miss.outcome.failure, verdict, subject):
            return final
    with np.errstate(all="ignore"):
        mistake, words, shown = _cause(attempt, called)
    shown = shown or next(iter(raised or attempt.misses), None)
    if shown is None:
        return replace(verdict, mistake=mistake, summary=words)
    evidence, comparison = _evidence(attempt, shown, subject)
    if (failure := shown.outcome.failure) and words:
        evidence.insert(0, textwrap.fill(describe_raised(failure, subject), LINE_WIDTH))
    elif failure:
        words = describe_raised(failure, subject)
    elif not words:
        words = f"Wrong values in {_wrong_outputs(attempt, shown)}; cause unknown."
        words += _right_outputs(attempt)
    elif len(info.returns) > 1 or any(len(each.path) > 0 for each in shown.differences):
        evidence.append(f"Wrong here: {_wrong_outputs(attempt, shown)}.")
    if attempt.changed and mistake != "changed-argument" and (also := changed_argument(attempt)):
        words += " " + also.message
    failed = [check for check, passed in attempt.checks.items() if not passed]
    detail = [f"Failed checks: {'; '.join(failed)}.", describe_case(info, shown.case), *evidence]
    return replace(
        verdict,
        status="error" if shown.outcome.failure else "failed",
        mistake=mistake,
        summary=words,
        detail="\n".join(detail),
        comparison=comparison,
    )


def _cause(attempt: Attempt, called: Collection[str]) -> tuple[str | None, str, Miss | None]:
    if known := recognise_mistake(attempt, called):
        if known.function == attempt.info.name:
            return known.id, known.message, None
        return (
            known.id,
            f"In the step that does the work of `{known.function}`: {known.message}",
            None,
        )
    return general_finding(attempt) or (None, "", None)


def explain_special(failure: Failure, verdict: Verdict, subject: Subject) -> Verdict | None:
    """Exceptions that say all there is to say about the task."""
    suspects = [failure.missing_name] if failure.kind == "NameError" else []
    if "NoneType" in failure.text and (line := subject.locate(failure)):  # after `torch = None`
        suspects = re.findall(r"\w+", line[1])
    for cause in map(subject.why_undefined, suspects):
        if isinstance(cause, Failure) and cause.kind == "ForeignLibrary":
            failure = failure._replace(kind=cause.kind, text=cause.text)
    if failure.kind in ("ForeignLibrary", "ModuleNotFoundError"):
        library = failure.text if failure.kind == "ForeignLibrary" else failure.missing_name
        summary = (
            f"It uses `{library.partition('.')[0]}`. The labs are pure NumPy: an answer may use "
            "only NumPy, Python's standard library and what the notebook itself defines."
        )
        detail = show_line(failure, subject)
        return replace(
            verdict,
            status="error",
            score=0,
            mistake="not-numpy",
            summary=summary,
            detail=detail,
            checks={},
        )
    if failure.kind == "NotImplementedError" and not verdict.score:
        summary = "Not finished: it still reaches `raise NotImplementedError`."
        return replace(
            verdict, status="todo", summary=summary, detail=show_line(failure, subject), checks={}
        )
    return None


def describe_raised(failure: Failure, subject: Subject) -> str:
    if failure.kind in _LIMIT_WORDS:
        return _LIMIT_WORDS[failure.kind].format(text=failure.text)
    words = f"It raised {failure.kind}: {' '.join(failure.text.split())}".rstrip(": ")
    cause = subject.why_undefined(failure.missing_name) if failure.kind == "NameError" else None
    if isinstance(cause, Failure):
        cause = f"Defining `{failure.missing_name}` raised {cause.kind}: {cause.text}"
    return f"{words}. {cause}" if cause else words


def show_line(failure: Failure, subject: Subject) -> str:
    found = subject.locate(failure)
    if found is None:
        return ""
    inside = f", in {failure.function}" if failure.function.isidentifier() else ""
    return f"At {found[0]}{inside}:\n    {found[1]}"


def _wrong_outputs(attempt: Attempt, miss: Miss) -> str:
    names = [name_in(attempt.info, miss.case, each.path) for each in miss.differences]
    return listed([f"`{name}`" for name in dict.fromkeys(names)])


def _right_outputs(attempt: Attempt) -> str:
    """A clue for when there is no cause to give."""
    names = list(attempt.info.returns)
    plain = [miss for miss in attempt.misses if not miss.case.measure and not probe_of(miss.case)]
    wrong = {each.path[:1] for miss in plain for each in miss.differences}
    right = [f"`{name}`" for position, name in enumerate(names) if (position,) not in wrong]
    if len(names) < 2 or len(plain) < len(attempt.misses) or not right:
        return ""
    return f" Right in every case: {listed(right)}."


def _telling(miss: Miss) -> list[Difference]:
    """Of several wrong results the last says most: attention weights come after what they make."""
    if miss.case.measure or not miss.differences:
        return miss.differences[:3]
    shapes = [each for each in miss.differences if each.kind != "values"]
    last = miss.differences[-1].path[:1]
    return (shapes or [each for each in miss.differences if each.path[:1] == last])[:1]


def _evidence(
    attempt: Attempt, miss: Miss, subject: Subject
) -> tuple[list[str], Comparison | None]:
    lines, comparison = [], None
    if miss.outcome.failure:
        lines.append(show_line(miss.outcome.failure, subject))
    for each in _telling(miss):
        name = name_in(attempt.info, miss.case, each.path)
        if each.kind == "shape" and each.want.ndim != 1:
            lines.append(f"Shape of {name}: yours {each.got.shape}, expected {each.want.shape}")
        elif each.kind == "shape" or (each.kind == "values" and each.want.ndim == 0):
            margin = miss.case.within.get(name)
            expected = brief(each.want) + (f" ± {margin:.2g}" if margin else "")
            lines.append(f"{name}: yours {brief(each.got)}, expected {expected}")
        elif comparison is None:
            comparison = compare_window(name, each)
    if printed := miss.outcome.printed.strip():
        lines.append("\n    ".join(["It printed:", *printed.splitlines()[-3:]]))
    return list(filter(None, lines)), comparison
