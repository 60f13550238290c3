"""`use_earlier_labs`: the student's own functions, taken from their earlier notebooks."""

import sys
from pathlib import Path
from typing import Any

from grader.course.drawing import PRACTICE_SEED
from grader.course.installed import load_course
from grader.course.model import Course, LabInfo
from grader.judging.judge import Judge
from grader.judging.wording import listed
from grader.live.showing import Note, show_notes
from grader.live.subject import LiveNotebook, Namespace
from grader.reading.siblings import find_notebook
from grader.results import InputError
from grader.running.workspace import run_notebook
from grader.submitted import step_of

_RECORD = "_attnlab_borrowed"


def borrowed(namespace: Namespace) -> dict[str, bool]:
    """The names that still hold what was taken from earlier labs, and whether each passes."""
    record = namespace.get(_RECORD, {})
    return {
        name: passes for name, (value, passes) in record.items() if namespace.get(name) is value
    }


def use_earlier_labs(lab: str, reference: bool = False, folder: str | Path = ".") -> None:
    """Bring in the functions of the labs before `lab`, from your notebooks in `folder`.

    With `reference=True`, the reference takes the place of those that do not pass yet. A function
    that this notebook defines itself is left alone.
    """
    course, namespace = load_course(), sys._getframe(1).f_globals
    current = course.lab(lab)
    functions: dict[str, Any] = {}
    unfinished: set[str] = set()
    notes = []
    for earlier in course.labs.values():
        if earlier.id < current.id and earlier.id not in current.independent_of:
            notes.append(_take(earlier, course, Path(folder), reference, functions, unfinished))
    offered = unfinished.intersection(course.reference.names)
    if offered:
        line = f'use_earlier_labs("{current.id}", reference=True)'
        notes.append(Note("todo", "To go on for now,", f"let the reference stand in: `{line}`."))
    for name in borrowed(namespace):
        del namespace[name]
    taken = {name: value for name, value in functions.items() if name not in namespace}
    namespace.update(taken)
    namespace[_RECORD] = {name: (value, name not in unfinished) for name, value in taken.items()}
    show_notes(*notes)


def _take(
    lab: LabInfo,
    course: Course,
    folder: Path,
    use_reference: bool,
    functions: dict[str, Any],
    unfinished: set[str],
) -> Note:
    """Adds the lab's functions to `functions`, and those that do not pass to `unfinished`."""
    names = [name for name, info in course.functions.items() if info.lab == lab.id]
    space: Namespace = {}
    try:
        path, program = find_notebook(folder, lab, course)
    except InputError as error:
        file_name, problem = "", str(error)
    else:
        file_name = path.name
        steps = map(step_of, program.needed_for(set(course.through(lab.id))))
        space = run_notebook(steps, functions, {})
    judge = Judge(course, PRACTICE_SEED, LiveNotebook(space, course))
    passing = [name for name in lab.tasks if judge.verdict(name).status == "passed"]
    lacking = [n for n in names if n not in space or (n in lab.tasks and n not in passing)]
    replaced = [name for name in lacking if use_reference and name in course.reference.names]
    space.update({name: course.reference.function(name) for name in replaced})
    functions.update({name: space[name] for name in names if name in space})
    unfinished.update(set(lacking).difference(replaced))

    title = f"Lab {lab.id}:"
    if file_name and not lacking:
        return Note("passed", title, f"your own functions from {file_name} are in use.")
    state = (
        f"{len(passing)} of {len(lab.tasks)} tasks pass in {file_name}." if file_name else problem
    )
    which = listed([f"`{name}`" for name in lacking], 14) if passing else "the whole lab"
    if replaced:
        return Note("blocked", title, f"{state} The reference is in use for {which}.")
    return Note("failed", title, f"{state} Still to finish and save: {which}.")
