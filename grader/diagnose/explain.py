"""Explains a task's score: by what hindered its run, or failing that by its results."""

from collections.abc import Sequence
from dataclasses import replace

from grader.base.verdicts import Verdict
from grader.course.model import FunctionInfo
from grader.diagnose.results import diagnose, show_line
from grader.diagnose.wording import listed
from grader.judge.answers import Answers, Parameter
from grader.judge.attempt import Attempt, Miss
from grader.judge.scoring import Judge, Result
from grader.run.limits import Stopped

_NO_DIAGNOSIS = "The grader could not work out what is wrong. The score does not depend on that."
_WIDENED = (
    "It was checked with integers of 64 bits, as on a computer. In a browser NumPy's default has "
    "32, too few for this code: to run it there yourself, use floats or `dtype=np.int64`."
)
# What the sandbox forbids or lacks, and a kernel might not.
_SANDBOX_ERRORS = {"PermissionError", "FileNotFoundError", "OSError", "MemoryError", "URLError"}


def explain(judge: Judge, name: str) -> Verdict:
    """The task's verdict. Whatever goes wrong in finding the words, it keeps its score."""
    result = judge.result(name)
    verdict = Verdict(name, "passed" if result.passed else "failed", result.score, result.points)
    try:
        told = _worded(verdict, result, judge.answers)
        if result.trial and result.trial.is_widened:  # a trace has 32 bits, so no line is marked
            told = replace(told, summary=f"{told.summary} {_WIDENED}".strip(), position=None)
        return replace(told, score=result.score)
    except Exception as error:
        return replace(verdict, summary=_NO_DIAGNOSIS, detail=f"{type(error).__name__}: {error}")


def _worded(verdict: Verdict, result: Result, answers: Answers) -> Verdict:
    if result.waiting_for:
        advice = "Get that to pass first, then check again."
        summary = f"Waiting for {_names(result.waiting_for)}, which it calls. {advice}"
        return replace(verdict, status="blocked", summary=summary)
    if result.trial is None:
        status, summary, detail = answers.absence(result.name)
        return replace(verdict, status=status, summary=summary, detail=detail)
    attempt = (not result.passed and result.refused) or result.trial.outcome
    if isinstance(attempt, Stopped):
        summary = f"Your code {attempt}"
        return replace(verdict, status=attempt.status, summary=summary, doubt=summary)
    if result.passed:
        return replace(verdict, summary=_about_stand_ins(result), checks=attempt.checks)
    if rule := attempt.raised("BrokenRule"):  # mending anything else would earn nothing
        return replace(verdict, mistake=rule.name, summary=rule.text, checks=attempt.checks)
    told = _hindrance(verdict, attempt, result.trial.libraries, answers)
    if told is None:
        told = diagnose(attempt, answers, answers.reach(result.name))
        summary = f"{told.summary} {_about_stand_ins(result)}".strip()
        told = replace(told, summary=summary, doubt=_doubt(attempt))
        if result.passes_with:  # the fault may well lie in another function
            told = replace(told, position=None)
    return replace(told, summary=f"{told.summary} {answers.remark(result.name)}".strip())


def _about_stand_ins(result: Result) -> str:
    if result.passes_with and result.passed:
        names = _names(result.passes_with)
        return f"Right with the reference's {names}. With yours, rounding adds up."
    if result.passes_with:
        return (
            f"It works with the reference's {_names(result.passes_with)}, but not with yours. Look "
            "at what yours return, and at what it assumes beyond their contracts."
        )
    if result.passed and result.trial and result.trial.replaced:
        names = _names(result.trial.replaced)
        return f"Right, given a right {names}. The fault lies there, and costs nothing here."
    if result.broken:
        names = _names(result.broken)
        return f"(A right {names} stood in for yours, so this is a fault of its own.)"
    return ""


def _names(names: Sequence[str]) -> str:
    return listed([f"`{each}`" for each in names])


def not_numpy(library: str) -> str:
    return (
        f"It uses `{library}`. The labs are pure NumPy: an answer may use only NumPy, Python's "
        "standard library and your own code."
    )


def _hindrance(
    verdict: Verdict, attempt: Attempt, libraries: list[str], answers: Answers
) -> Verdict | None:
    """The verdict if the cause lies outside the arithmetic, as a wrong signature does."""
    verdict = replace(verdict, status="error", checks=attempt.checks)
    if failure := attempt.raised("CallRefused"):
        summary = (
            f"This task could not be checked by itself. {failure.text} The reference stands in "
            "because yours is missing or does not pass. Get yours to pass (if it is from an "
            "earlier lab, save that, and run `use_earlier_labs` here again), or call it as its "
            "own task describes."
        )
        detail = show_line(failure, answers)
        return replace(
            verdict, status="blocked", summary=summary, detail=detail, doubt=failure.text
        )
    if libraries and (miss := next(filter(_has_no_numbers, attempt.misses), None)):
        detail = show_line(miss.outcome.failure, answers) if miss.outcome.failure else ""
        doubt = f"It uses `{libraries[0]}`, which the grader does not have."
        summary = not_numpy(libraries[0])
        return replace(verdict, mistake="not-numpy", summary=summary, detail=detail, doubt=doubt)
    if (failure := attempt.raised("NotImplementedError")) and not verdict.score:
        summary = "Not finished: it still reaches `raise NotImplementedError`."
        return replace(verdict, status="todo", summary=summary, detail=show_line(failure, answers))
    if attempt.misses and (
        summary := _other_signature(attempt.info, answers.signature(verdict.name))
    ):
        summary += " Copy the task's `def` line, and check again."
        position = attempt.misses[0].position
        return replace(verdict, mistake="wrong-signature", summary=summary, position=position)
    return None


def _has_no_numbers(miss: Miss) -> bool:
    return bool(miss.outcome.failure) or any(each.kind == "structure" for each in miss.differences)


def _other_signature(info: FunctionInfo, own: list[Parameter]) -> str:
    """Says so if the parameters cannot be the task's under other names."""
    names = [each.name for each in own if not each.is_keyword_only]
    required = [each for each in own if each.is_required]
    if not own:
        return ""
    if names[:1] == ["self"]:
        fault = "A plain function has no `self`."
    elif len(names) < len(info.parameters):
        fault = "It takes too few arguments."
    elif len(required) > len(info.parameters) - len(info.defaults):
        fault = f"It must also work without `{required[-1].name}`."
    elif sorted(names) == sorted(info.parameters) and names != info.parameters:
        fault = "The arguments come by position, so their order matters."
    else:
        return ""
    yours = ", ".join(each.name + ("" if each.is_required else "=...") for each in own)
    tasks = ", ".join(
        f"{name}={info.defaults[name]!r}" if name in info.defaults else name
        for name in info.parameters
    )
    name = info.name
    return f"Yours is `{name}({yours})`, but the task's signature is `{name}({tasks})`. {fault}"


def _doubt(attempt: Attempt) -> str:
    """For the instructor: an error that the sandbox itself may have caused."""
    for failure in filter(None, (each.failure for each in attempt.outcomes)):
        if failure.kind in _SANDBOX_ERRORS or "can't start new thread" in failure.text:
            return f"It raised {failure.kind}: {failure.text}"
    return ""
