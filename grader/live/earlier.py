"""`use_earlier_labs`: the student's own functions, taken from their earlier notebooks."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from grader.base.verdicts import InputError
from grader.course.installed import load_course
from grader.course.keygen import PRACTICE_SEED
from grader.course.model import Course, LabInfo
from grader.diagnose.wording import listed
from grader.judge.scoring import Judge
from grader.live.kernel import KernelAnswers, in_colab
from grader.live.rerunning import rerun
from grader.live.showing import Note, meanwhile, show_notes
from grader.read.cells import EARLIER_LABS_OUTPUT
from grader.read.companions import (
    EarlierLabs,
    Files,
    NotInFolder,
    files_in,
    find_notebook,
    mentioned,
    packed,
)
from grader.run.limits import Stopped
from grader.run.reach import Namespace

_RECORD = "_attnlab_borrowed"
_LAB = "_attnlab_lab"
_IN_COLAB = (
    "that folder is {}. Drive's Colab Notebooks folder takes a notebook from your computer by "
    "File, Upload notebook, and one from elsewhere in Drive by File, Move. Any other folder takes "
    "it through the Files pane on the left."
)


def borrowed(namespace: Namespace) -> dict[str, bool]:
    """The names that still hold what was taken from earlier labs, and whether each passes."""
    record = namespace.get(_RECORD, {})
    return {
        name: passes for name, (value, passes) in record.items() if namespace.get(name) is value
    }


def advice_on_earlier(names: Iterable[str], namespace: Namespace) -> str:
    """What to do about those of these functions that come from earlier labs, if any does."""
    course, by_lab = load_course(), defaultdict(list)
    for name in names:
        is_own = name in namespace and name not in borrowed(namespace)
        if not is_own and (lab := course.functions[name].lab) < namespace.get(_LAB, ""):
            by_lab[lab].append(f"`{name}`")
    parts = [f"{listed(each, 8)} in {course.labs[lab].notebook}" for lab, each in by_lab.items()]
    advice = "Save there, then run the `use_earlier_labs` cell atop this notebook again."
    return f"Finish {listed(parts)}. {advice}" if parts else ""


def use_earlier_labs(lab: str, reference: bool = False, folder: str | Path = ".") -> None:
    """Bring in the functions of the labs before `lab`, from your notebooks in `folder`.

    With `reference=True`, the reference takes the place of those that do not pass yet. A function
    that this notebook defines itself is left alone. The cell's output keeps a copy of your earlier
    code, so that this notebook can be graded by itself.
    """
    course, namespace = load_course(), sys._getframe(1).f_globals
    try:
        current = course.lab(str(lab))
    except InputError as error:
        show_notes(Note("blocked", "No earlier lab was taken.", str(error)))
        return
    taking = _Taking(course, files_in(Path(folder)), reference)
    with meanwhile() as tell:
        for earlier in course.needed_by(current):
            tell(f"Running and checking your lab {earlier.id}...")
            taking.add(earlier)
    if taking.lacks_a_notebook and in_colab():
        taking.notes.append(Note("todo", "In Colab,", _IN_COLAB.format(Path(folder).resolve())))
    if taking.unfinished.intersection(course.reference.names):
        line = f'use_earlier_labs("{current.id}", reference=True)'
        taking.notes.append(
            Note("todo", "To go on for now,", f"let the reference stand in: `{line}`.")
        )
    for name in borrowed(namespace):
        del namespace[name]
    taken = {name: value for name, value in taking.functions.items() if name not in namespace}
    namespace.update(taken)
    namespace[_LAB] = current.id
    namespace[_RECORD] = {name: (it, name not in taking.unfinished) for name, it in taken.items()}
    show_notes(*taking.notes, hidden={EARLIER_LABS_OUTPUT: packed(taking.code)})


class _Taking:
    """Collects the earlier labs' functions, one lab after another."""

    def __init__(self, course: Course, files: Files, use_reference: bool) -> None:
        self._course, self._files, self._use_reference = course, files, use_reference
        self.functions: dict[str, Any] = {}
        self.unfinished: set[str] = set()
        self.code = EarlierLabs({}, {}, [])
        self.notes: list[Note] = []
        self.lacks_a_notebook = False

    def add(self, lab: LabInfo) -> None:
        course, names, title = self._course, self._course.functions_of(lab.id), f"Lab {lab.id}:"
        try:
            file_name, space = self._run(lab)
        except InputError as error:
            file_name, space, state = "", {}, str(error)
            self.lacks_a_notebook |= isinstance(error, NotInFolder)
        passing = self._passing(lab, file_name, space)
        needed = [name for name in names if name not in lab.extras]
        lacking = [n for n in needed if n not in space or (n in lab.core and n not in passing)]
        replaced = [n for n in lacking if self._use_reference and n in course.reference.names]
        space.update({name: course.reference.function(name) for name in replaced})
        self.functions.update({name: space[name] for name in names if name in space})
        self.unfinished.update(set(lacking).difference(replaced))
        self.code.from_reference.extend(replaced)

        if file_name:
            state = f"{len(passing)} of {len(lab.core)} tasks pass in {file_name}."
        which = (
            listed([f"`{name}`" for name in lacking], 14)
            if passing and lacking
            else "the whole lab"
        )
        if not lacking:
            note = Note("passed", title, f"your own functions from {file_name} are in use.")
        elif replaced:
            note = Note("blocked", title, f"{state} The reference is in use for {which}.")
        else:
            note = Note("failed", title, f"{state} Still to finish and save: {which}.")
        self.notes.append(note)

    def _passing(self, lab: LabInfo, file_name: str, space: Namespace) -> list[str]:
        """A function that never ends is taken out of `space`, so that no other waits for it."""
        answers = KernelAnswers(space, self._course, is_timed=True)
        results = list(map(Judge(self._course, PRACTICE_SEED, answers).result, lab.core))
        for result in results:
            if result.trial and isinstance(stopped := result.trial.outcome, Stopped):
                del space[result.name]
                self.notes.append(Note("timeout", f"{file_name}:", f"`{result.name}` {stopped}"))
        return [result.name for result in results if result.passed]

    def _run(self, lab: LabInfo) -> tuple[str, Namespace]:
        document = self.code.notebooks[lab.id] = find_notebook(self._files, lab, self._course)
        files = mentioned([document], self._files)
        self.code.modules.update({name: it for name, it in files.items() if name.endswith(".py")})
        space, stopped = rerun(document, self.functions, files, self._course.settings.limits)
        for number, cause in stopped.items():
            self.notes.append(Note("todo", f"{document.name}:", f"cell {number} {cause}"))
        return document.name, space
