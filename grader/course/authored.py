"""A course as its authors wrote it, with its reference, its mistakes and its lessons."""

import hashlib
import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from grader.authoring import Rewrite, Task
from grader.base.folders import BUILT_IN, course_files
from grader.base.verdicts import InputError
from grader.course import slips
from grader.course.extending import extended
from grader.course.key import TaskKey
from grader.course.keygen import draw_key
from grader.course.lessons import named_by, placed
from grader.course.material import Material, read_labs
from grader.course.model import Course, FunctionInfo, LabInfo
from grader.course.pictures import picture_markdown
from grader.course.reference import Reference
from grader.course.source import Source, source_of

# In a contract, as in "K, V: (B, h, Tk, Dh)".
_SHAPES = re.compile(r"\b((?:\w+(?:, | and ))*\w+): \(([\w., ]+)\)")


class AuthoredCourse(Course):
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self.changes: list[str] = []  # what an instructor's folder does to our labs
        self._material = self._read(folders)
        self._code: dict[str, Any] = {}
        labs, functions = list[LabInfo](), []
        for id, material in self._material.items():
            code = material.functions
            names = [each.name for each in placed(material.lesson)]
            for name in names:
                if name in self._code:
                    file = material.file_of(name)
                    raise InputError(f"{file}: an earlier lab has a {name} too. Rename one.")
                self._code[name] = code[name]
                functions.append(_describe(code[name], id, material.tasks.get(name)))
            labs.append(_describe_lab(id, material, names, labs))
        super().__init__(labs, functions, Reference(self._code, self._text_of))

    def _read(self, folders: Sequence[Path]) -> dict[str, Material]:
        labs = read_labs(BUILT_IN, {}) if BUILT_IN in folders else {}
        if is_own := (folder := folders[-1]) != BUILT_IN:
            self._refuse(slips.in_layout(folder, labs))
            labs = extended(labs, read_labs(folder, labs), self.changes.append)
        if not labs:
            raise InputError(f"{folder} holds no lab, which is a folder named like lab01.")
        self._refuse(slip for lab in labs.values() for slip in slips.in_lesson(lab))
        self._refuse(slips.in_questions(labs))
        if is_own:
            self._refuse(slips.in_code(folder, labs))
        return labs

    def _refuse(self, found: Iterable[str]) -> None:
        for slip in found:
            causes = [change for change in self.changes if change.startswith("attnlab's")]
            raise InputError("\n".join([slip, *causes]))

    def _key(self, name: str, seed: int) -> TaskKey:
        return draw_key(self, name, seed)

    def _text_of(self, name: str) -> str:
        source = self.source(name)
        return source.with_body(source.body)

    def source(self, name: str) -> Source:
        return source_of(self._code[name])

    def task(self, name: str) -> Task:
        return self._material[self.functions[name].lab].tasks[name]

    def file_of(self, name: str) -> Path:
        """The file of a task, or the folder of a lab."""
        if name in self._material:
            return self._material[name].folder
        return self._material[self.functions[name].lab].file_of(name)

    def answer(self, name: str, rewrite: Rewrite) -> str:
        """The code of a variant or a mistake."""
        return self.source(name).rewritten(rewrite, self.task(name).base)

    def lesson(self, lab: str) -> str:
        return self._material[lab].lesson

    def picture(self, lab: str, name: str) -> str:
        """The Markdown of a lesson's `%picture`."""
        return picture_markdown(self._material[lab], name)

    def outlined_by(self, lab: str) -> Sequence[str]:
        """The earlier labs whose answers the given code of `lab` shows in outline."""
        return self._material[lab].lab.outlines

    def declared_by(self, lab: str) -> Sequence[str]:
        """The libraries that the lab says it requires."""
        return self._material[lab].lab.requires

    def digest(self) -> str:
        files = [path.read_bytes() for folder in self.folders for path in course_files(folder)]
        return hashlib.sha256(b"".join(files)).hexdigest()[:12]


def _describe_lab(id: str, material: Material, names: list[str], earlier: list[LabInfo]) -> LabInfo:
    lab, lesson = material.lab, material.lesson
    tasks = [name for name in names if name in material.tasks]
    return LabInfo(
        id,
        lab.slug,
        lab.title,
        tasks,
        lab.quiz,
        [*lab.independent_of, *(each.id for each in earlier if each.optional)],
        {name: lab.exercises[name] for name in named_by("exercise", lesson)},
        {name: lab.questions[name] for name in named_by("question", lesson)},
        [name for name in tasks if not material.tasks[name].points],
        lab.optional,
    )


def _describe(function: Any, lab: str, task: Task | None) -> FunctionInfo:
    parameters = inspect.signature(function).parameters
    defaults = {key: it.default for key, it in parameters.items() if it.default is not it.empty}
    points, returns = (task.points or 1, task.returns) if task else (None, {})
    axes = {
        name: " ".join(shape.replace(",", " ").split())
        for names, shape in _SHAPES.findall(function.__doc__ or "")[::-1]
        for name in re.findall(r"\w+", names)
        if name in parameters
    }
    return FunctionInfo(function.__name__, lab, list(parameters), defaults, points, returns, axes)
