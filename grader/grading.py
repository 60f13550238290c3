"""Grading saved notebooks, one after another."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.course.drawing import PRACTICE_SEED
from grader.course.installed import load_course
from grader.course.model import LabInfo
from grader.judging.judge import Judge
from grader.reading.cells import read_cells
from grader.reading.program import Program
from grader.reading.recognise import choose_lab
from grader.reading.siblings import find_notebook
from grader.results import InputError
from grader.running.launcher import Launcher
from grader.submitted import SubmittedNotebook


@dataclass(frozen=True)
class Sitting:
    """One notebook under examination. Its tasks are judged as they are asked for."""

    lab: LabInfo
    tasks: list[str]
    judge: Judge
    program: Program
    notebook: SubmittedNotebook


class Grader:
    """Owns the launcher: use it in a `with` block. Close each notebook before judging the next."""

    def __init__(
        self,
        launcher: Launcher,
        seed: int = PRACTICE_SEED,
        lab: str | None = None,
        left_out: Collection[str] = (),
    ) -> None:
        self.launcher, self.seed, self.left_out = launcher, seed, left_out
        self.course = load_course()
        self.lab = lab

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *details: object) -> None:
        self.launcher.close()

    def open(self, data: bytes, file_name: str, folder: Path | None = None) -> Sitting:
        """Raises InputError if the file cannot be graded. `folder` is where it lies."""
        program = Program(read_cells(data, file_name))
        lab = choose_lab(program, self.course, self.lab)
        programs = [*self._earlier_programs(lab, folder), program]
        notebook = SubmittedNotebook(programs, lab, self.course, self.launcher)
        tasks = [name for name in lab.tasks if name not in self.left_out]
        return Sitting(lab, tasks, Judge(self.course, self.seed, notebook), program, notebook)

    def _earlier_programs(self, lab: LabInfo, folder: Path | None) -> list[Program]:
        """Where no reference can supply an earlier lab's functions, the student's notebook does."""
        programs = []
        for earlier in self.course.labs.values():
            if (
                folder
                and earlier.id < lab.id
                and not set(earlier.tasks).issubset(self.course.reference.names)
            ):
                with suppress(InputError):
                    programs.append(find_notebook(folder, earlier, self.course)[1])
        return programs
