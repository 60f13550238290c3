"""What `verify` proves of a task and of a lab. Each function yields the faults that it finds."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import nbformat
import numpy as np

from grader.base.verdicts import InputError
from grader.course.authored import AuthoredCourse
from grader.course.building import is_up_to_date, notebook_paths, notebook_text
from grader.course.keygen import PRACTICE_SEED, draw_cases
from grader.course.model import Settings
from grader.diagnose.lines import NO_MARKS
from grader.plugin.session import Notebook, grade_one
from grader.prove.leaks import given_away
from grader.prove.trying import judge_and_mark, judge_code, judge_saved, judge_wrapped, map_arrays
from grader.publish.requirements import required_by
from grader.run.limits import Limits
from grader.sandbox.launcher import Launcher
from grader.saved.grading import Grader

MIN_VARIANTS = 3
MIN_HINTS = 2
_MISTAKES_MARKED = 2  # of each task, since marking lines is slow
_UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")


def faults_of(course: AuthoredCourse, name: str, seed: int, right_only: bool = False) -> list[str]:
    """`name` is a task's, or a lab's id. An error ends one proof, and counts as a fault."""
    proofs: list[Callable[[AuthoredCourse, str, int], Iterator[str]]]
    if name in course.labs:
        proofs = [lab_is_well_formed, notebooks_are_fit, libraries_are_declared]
        proofs = proofs if seed == PRACTICE_SEED else []
        proofs.append(saved_answers_get_their_score)
    else:
        proofs = [right_answers_pass]
        if not right_only:
            proofs += [cases_follow_the_seed, empty_answers_score_nothing, mistakes_are_named]
    faults: list[str] = []
    for prove in proofs:
        try:
            faults += prove(course, name, seed)
        except Exception as error:
            faults.append(f"{name}: {type(error).__name__}: {error}")
    return list(dict.fromkeys(faults))


def right_answers_pass(course: AuthoredCourse, name: str, seed: int) -> Iterator[str]:
    task = course.task(name)
    answers = {"the reference": course.source(name).code}
    if task.base:
        answers["the base"] = course.answer(name, task.base)
    for kind, rewrites in (("variant", task.variants), ("`also_right`", task.also_right)):
        answers |= {f"{kind} {n}": course.answer(name, it) for n, it in enumerate(rewrites, 1)}
    verdicts = {label: judge_code(course, seed, name, code) for label, code in answers.items()}
    if task.allows_float32:
        verdicts["the reference in float32"] = judge_wrapped(course, seed, name, _in_float32)
    for label, verdict in verdicts.items():
        if verdict.status != "passed":
            yield f"{name}, seed {seed}: {label} is rejected.\n{verdict.message}"


def _in_float32(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    def narrow(value: Any) -> Any:
        is_float = isinstance(value, np.ndarray) and value.dtype == np.float64
        return value.astype(np.float32) if is_float else value

    return map_arrays(narrow, function(*map_arrays(narrow, args), **kwargs))


def cases_follow_the_seed(course: AuthoredCourse, name: str, seed: int) -> Iterator[str]:
    """A seed gives the same cases each time. `draw_cases` raises if a check ignores the seed."""
    drawn = [draw_cases(course.task(name), seed + 1) for _ in range(2)]
    first, second = ([case.request for case, _ in each] for each in drawn)
    if first != second:
        yield f"{name}: one seed gives different cases each time. Draw them only from `rng`."


def empty_answers_score_nothing(course: AuthoredCourse, name: str, seed: int) -> Iterator[str]:
    def filled(number: int) -> Callable[..., Any]:
        def answer(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            if isinstance(result := function(*args, **kwargs), str):
                return str(number) * len(result)
            return map_arrays(lambda value: np.full_like(value, number), result)

        return answer

    shortcuts = {"all zeros": filled(0), "all ones": filled(1)}
    shortcuts["its first argument"] = lambda function, first, *args, **kwargs: first
    for label, shortcut in shortcuts.items():
        verdict = judge_wrapped(course, seed, name, shortcut)
        if verdict.score:
            earned = [check for check, passed in verdict.checks.items() if passed]
            yield f"{name}, seed {seed}: returning {label} earns the checks {earned}."


def mistakes_are_named(course: AuthoredCourse, name: str, seed: int) -> Iterator[str]:
    for at, mistake in enumerate(course.task(name).mistakes):
        for number, rewrite in enumerate(mistake.rewrites, 1):
            which = f"{mistake.id} (rewrite {number})"
            try:
                code = course.answer(name, rewrite)
            except ValueError as error:
                yield f"{name}: {which} cannot be made: {error}."
                continue
            is_marked = seed == PRACTICE_SEED and number == 1 and at < _MISTAKES_MARKED
            verdict = (judge_and_mark if is_marked else judge_code)(course, seed, name, code)
            if verdict.about_lines.startswith(NO_MARKS):
                yield f"{name}, seed {seed}: {which}: {verdict.about_lines}"
            if verdict.mistake != mistake.id:
                result = "passes" if verdict.status == "passed" else f"is named {verdict.mistake}"
                yield f"{name}, seed {seed}: {which} {result}.\n{verdict.summary}"
            elif undefined := _UNDEFINED.search(verdict.message):  # it would match only itself
                yield f"{name}: {which} uses `{undefined[1]}`, which is not defined."


def lab_is_well_formed(course: AuthoredCourse, id: str, seed: int) -> Iterator[str]:
    lab = course.labs[id]
    for name in course.functions_of(id):
        if later := set(course.reference.calls(name)).difference(course.before(name)):
            yield f"{name} calls {', '.join(later)}, which is taught after it."
        needed = {course.functions[each].lab for each in course.reference.closure(name)}
        if skipped := needed.intersection(lab.independent_of):
            yield f"{name} needs lab {min(skipped)}, which its lab claims to be independent of."
        if name not in lab.extras:
            for extra in set(course.reference.calls(name)) & course.extras:
                yield f"{name} calls {extra}, which carries no points and so may be left undone."
    for name in lab.tasks:
        if len({course.answer(name, each) for each in course.task(name).variants}) < MIN_VARIANTS:
            yield f"{name} has fewer than {MIN_VARIANTS} different right variants."
        if len(course.task(name).hints) < MIN_HINTS:
            yield f"{name} has fewer than {MIN_HINTS} hints."
        ids = [mistake.id for mistake in course.task(name).mistakes]
        if len(set(ids)) < len(ids):
            yield f"{name} has two mistakes with one id."


def notebooks_are_fit(course: AuthoredCourse, id: str, seed: int) -> Iterator[str]:
    """They are valid and up to date, and the stub gives no answer away."""
    for worked, path in notebook_paths(course.labs[id]).items():
        text = notebook_text(course, course.labs[id], worked)
        # An installed package has no labs folder: `start` builds the notebooks afresh.
        if path.parent.exists() and not is_up_to_date(path, text):
            yield f"{path} is out of date. Run `attnlab build`."
        nbformat.validate(json.loads(text))
        for name in [] if worked else given_away(course, text):
            yield f"The stub notebook of lab {id} gives away the solution of {name}."


def libraries_are_declared(course: AuthoredCourse, id: str, seed: int) -> Iterator[str]:
    try:
        required_by(course, course.labs[id])
    except InputError as error:
        yield str(error)


def saved_answers_get_their_score(course: AuthoredCourse, id: str, seed: int) -> Iterator[str]:
    """In the sandbox: the worked notebook, the stub, and each variant by itself."""
    lab = course.labs[id]
    settings = Settings(left_out=course.settings.left_out)  # the stub notebook gives those
    with Grader(Launcher("best", Limits()), seed, settings=settings) as grader:
        for worked, path in notebook_paths(lab).items():
            text = notebook_text(course, lab, worked)
            graded = grade_one(grader, Notebook(text.encode(), path.name))
            if graded.lab != id or graded.problem:
                yield f"{path} is taken for lab {graded.lab}. {graded.problem or ''}"
            for task in graded.tasks:
                due = ("passed", task.max_score) if worked else ("todo", 0)
                if (task.status, task.score) != due:
                    yield f"{path}, seed {seed}: {task.name} is {task.status}.\n{task.message}"
        for name in lab.tasks:
            for number, rewrite in enumerate(course.task(name).variants, 1):
                verdict = judge_saved(grader, name, course.answer(name, rewrite))
                if verdict.status != "passed":
                    which = f"{name}, seed {seed}: variant {number}"
                    yield f"{which} is rejected in a saved notebook.\n{verdict.message}"
