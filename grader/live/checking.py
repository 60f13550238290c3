"""`check(fn)` and `check()`."""

import inspect
import sys
from functools import partial
from pathlib import Path
from typing import Any

from grader.base.browser import IN_BROWSER
from grader.base.spare_copies import protect_notebooks
from grader.base.verdicts import InputError, Verdict
from grader.course.installed import load_course
from grader.course.keygen import PRACTICE_SEED
from grader.course.model import Course, LabInfo
from grader.diagnose.explain import explain
from grader.diagnose.lines import with_lines
from grader.judge.scoring import Judge
from grader.live.earlier import borrowed
from grader.live.kernel import KernelAnswers, in_colab, running_shell
from grader.live.recording import recorded
from grader.live.showing import Note, show, show_notes
from grader.read.recognise import likeliest_lab
from grader.report.display import lab_text, render, verdict_text
from grader.run.reach import Namespace


class Report:
    """What `check` returns. It has been shown already, and is true if everything passed."""

    def __init__(self, tasks: list[Verdict], title: str = "") -> None:
        self.tasks, self._title = tasks, title
        self.score = round(sum(task.score for task in tasks), 4)
        self.max_score = sum(task.max_score for task in tasks)
        self.passed = all(task.status == "passed" for task in tasks)
        self._made_in = _cell_run()

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return lab_text(self._title, self.tasks) if self._title else verdict_text(self.tasks[0])

    def _repr_html_(self) -> str:
        return render("check.html", verdicts=self.tasks, title=self._title)

    def _ipython_display_(self) -> None:
        if _cell_run() is not self._made_in:  # as a cell's last line it would show twice
            show(repr(self), self._repr_html_())


def _cell_run() -> Any:
    shell = running_shell()
    return shell and shell.displayhook.exec_result


def check(function: Any = None, *, lab: str | None = None) -> Report | None:
    """Check one of your functions, or with no argument the whole lab, and show the verdict."""
    course, namespace = load_course(), sys._getframe(1).f_globals
    # Colab's folder holds all of a user's notebooks, and overwrites none. A browser's is slow.
    if not (in_colab() or IN_BROWSER):
        protect_notebooks(Path())  # for editors other than the JupyterLab of `attnlab start`
    try:
        if function is None:
            chosen = course.lab(lab) if lab else _lab_in(namespace, course)
            answers = KernelAnswers(namespace, course)
            judge = Judge(course, PRACTICE_SEED, answers)
            verdicts = map(partial(_explained, judge), course.settings.points_of(course, chosen.id))
            report = Report(chosen.listed(map(course.settings.scaled, verdicts)), chosen.heading)
        else:
            name, answers = answers_for(function, namespace, course)
            judge = Judge(course, PRACTICE_SEED, answers)
            report = Report([course.settings.scaled(_explained(judge, name))])
    except InputError as error:
        show_notes(Note("blocked", "Nothing was checked.", str(error)))
        return None
    show(repr(report), report._repr_html_(), recorded(report.tasks, answers))
    return report


def _explained(judge: Judge, name: str) -> Verdict:
    return with_lines(explain(judge, name), judge)


def answers_for(function: Any, namespace: Namespace, course: Course) -> tuple[str, KernelAnswers]:
    """The task that a function or its name means, and the notebook with that very function."""
    name = task_name(function, namespace, course)
    given = {} if isinstance(function, str) else {name: function}
    if given and namespace.get(name) is not function:
        namespace = getattr(inspect.unwrap(function), "__globals__", namespace)
    return name, KernelAnswers(namespace, course, given)


def task_name(function: Any, namespace: Namespace, course: Course) -> str:
    tasks = [name for name, info in course.functions.items() if info.is_task]
    own = function if isinstance(function, str) else getattr(function, "__name__", None)
    held_as = [name for name in tasks if namespace.get(name) is function]
    if held_as and own not in held_as:
        return held_as[0]
    if own in tasks:
        return str(own)
    if own is None:
        raise InputError("Pass the function itself, not its result: `check(softmax)`.")
    advice = f"A function must keep the name that its stub has.{course.if_unknown}"
    raise InputError(f"`{own}` is not a task. {advice}")


def _lab_in(namespace: Namespace, course: Course) -> LabInfo:
    taken = borrowed(namespace)
    defined = {
        name for name in course.functions if callable(namespace.get(name)) and name not in taken
    }
    notebook = KernelAnswers(namespace, course)
    lab = likeliest_lab(defined, lambda names: set().union(*map(notebook.reach, names)), course)
    if lab is None:
        raise InputError("No task's function is defined yet. Run the cells above first.")
    return lab
