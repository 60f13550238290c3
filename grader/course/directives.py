"""A lesson's cells, with each line such as `%task` replaced by the cells that it stands for."""

import re
from collections.abc import Iterator
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

import jupytext

import grader
from grader.authoring import Count, Exercise, Question
from grader.base.verdicts import InputError
from grader.course import lab_map
from grader.course.authored import AuthoredCourse
from grader.course.editions import STUB_BODY
from grader.course.markers import ASKED, CLOSING, LEAD, OPENING, PLACEHOLDER, RESUMES, RULE
from grader.course.material import LESSON
from grader.course.model import LabInfo

PICTURE = "picture"

_WITHOUT_NAMES = ("setup", "overview", "ending")
_WITH_NAMES = ("task", "given", "picture", "exercise", "question")
_DIRECTIVE = re.compile(rf"^%({'|'.join(_WITHOUT_NAMES + _WITH_NAMES)})\b *(.*)", re.MULTILINE)
_DEMO = re.compile(r"^@demo\ndef (\w+)", re.MULTILINE)
# A traceback shows the comment, even where the installed attnlab is too old to explain.
_IMPORTS = """import math

import numpy as np

# If this fails, open the notebook with `attnlab start`, so that it runs in the right Python.
# If it still fails, it needs a newer hand-out (the course's files): see `attnlab update --help`."""
_QUIZ_TEXT = """## Check your understanding

Put a letter between each pair of quotes in the cell below the questions, and run it. Every answer
comes with an explanation. These questions carry no points."""


class LessonCell(NamedTuple):
    kind: str  # code, markdown, raw or PICTURE
    source: str
    name: str = ""  # says what the cell is for, and so stays the same when the lesson changes


def lesson_cells(course: AuthoredCourse, lab: LabInfo, worked: bool) -> list[LessonCell]:
    """A picture's cell holds only its name, since drawing is slow."""
    directives = _Directives(course, lab, worked)
    cells: list[LessonCell] = []
    for cell in jupytext.reads(course.lesson(lab.id), fmt="md").cells:
        found = _DIRECTIVE.search(cell.source) if cell.cell_type == "code" else None
        if found is None:
            demo = _DEMO.search(cell.source)
            cells.append(LessonCell(cell.cell_type, cell.source, f"demo-{demo[1]}" if demo else ""))
        elif found[0].strip() != cell.source.strip():
            file = course.file_of(lab.id) / LESSON
            raise InputError(f"{file}: `{found[0]}` needs a ```python block to itself.")
        elif found[1] in _WITHOUT_NAMES:
            cells += getattr(directives, found[1])()
        else:
            for name in found[2].split():
                cells += getattr(directives, found[1])(name)
    return list(_with_rules(cells))


def _with_rules(cells: list[LessonCell]) -> Iterator[LessonCell]:
    """Shows where the lesson goes on, since students also write below an answer's closing line."""
    yield from cells[:1]
    for above, cell in pairwise(cells):
        is_clear = cell.kind == "markdown" and RESUMES.match(cell.source)
        if above.name.startswith("answered-") and not is_clear:
            yield LessonCell("markdown", RULE, f"rule-{above.name}")
        yield cell


class _Directives:
    """Each method gives the cells of the directive with its name."""

    def __init__(self, course: AuthoredCourse, lab: LabInfo, worked: bool) -> None:
        self._course, self._lab, self._worked = course, lab, worked
        self._points = course.settings.points_of(course, lab.id)

    def setup(self) -> Iterator[LessonCell]:
        is_alone = not self._course.needed_by(self._lab)
        names = [name for name in grader.__all__ if not (is_alone and name == "use_earlier_labs")]
        code = f"{_IMPORTS}\nfrom grader import {', '.join(names)}"
        if not is_alone:
            code += f'\n\nuse_earlier_labs("{self._lab.id}"{", reference=True" * self._worked})'
        yield LessonCell("code", code, "setup")

    def overview(self) -> Iterator[LessonCell]:
        yield LessonCell("markdown", lab_map.overview(self._course, self._lab), "overview")

    def given(self, name: str) -> Iterator[LessonCell]:
        source = self._course.source(name)
        yield LessonCell("code", source.with_body(source.body), f"def-{name}")

    def task(self, name: str) -> Iterator[LessonCell]:
        if name not in self._points:
            remark = f"*In this course `{name}` is given. Just run its cell.*"
            yield LessonCell("markdown", remark, f"left-out-{name}")
            yield from self.given(name)
            return
        source, task = self._course.source(name), self._course.task(name)
        code = source.with_body(source.body if self._worked else STUB_BODY)
        worth = lab_map.in_points(self._points[name])
        worth = worth if self._points[name] else f"An extra, for {worth}"
        hints = [
            f"<details><summary>Hint {number}</summary>\n\n{hint}\n\n</details>"
            for number, hint in enumerate(task.hints, 1)
        ]
        below = "\n".join([f"*{worth}, about {task.minutes} minutes.*\n", *hints])
        yield LessonCell("code", code, f"def-{name}")
        yield LessonCell("code", f"check({name})", f"check-{name}")
        yield LessonCell("markdown", below, f"hints-{name}")

    def picture(self, name: str) -> Iterator[LessonCell]:
        yield LessonCell(PICTURE, name, f"picture-{name}")

    def exercise(self, id: str) -> Iterator[LessonCell]:
        exercise = self._lab.exercises[id]
        if isinstance(exercise, Count):
            answer = f"{exercise.answer:.15g}" if self._worked else "None"
            advice = "put a number or a formula in place of None"
        else:
            answer, advice = self._letter(exercise), "put a letter between the quotes"
        code = f'quiz("{self._lab.id}", {id}={answer})  # {advice}'
        yield LessonCell("markdown", _posed("Your turn.", exercise), f"exercise-{id}")
        yield LessonCell("code", code, f"quiz-{id}")

    def question(self, id: str) -> Iterator[LessonCell]:
        if id not in (points := self._course.settings.question_points(self._lab)):
            return
        asked = ASKED.format(id=id, points=lab_map.in_points(points[id]))
        prompt = f"{LEAD} {self._lab.questions[id].prompt}\n\n{asked}"
        yield LessonCell("markdown", prompt, f"question-{id}")
        yield LessonCell("markdown", f"{OPENING.format(id=id)}\n\n{PLACEHOLDER}", f"answer-{id}")
        yield LessonCell("markdown", CLOSING.format(id=id), f"answered-{id}")

    def ending(self) -> Iterator[LessonCell]:
        course, lab = self._course, self._lab
        yield LessonCell("markdown", lab_map.score_text(course, lab), "score")
        yield LessonCell("code", "check()", "check")
        if numbered := list(enumerate(lab.quiz, 1)):
            posed = "\n\n".join(_posed(f"{number}.", each) for number, each in numbered)
            answers = ", ".join(f"q{number}={self._letter(each)}" for number, each in numbered)
            yield LessonCell("markdown", _QUIZ_TEXT, "concepts")
            yield LessonCell("markdown", posed, "concept-questions")
            yield LessonCell("code", f'quiz("{lab.id}", {answers})', "quiz")
        yield LessonCell("markdown", lab_map.going_on(course, lab), "going-on")

    def _letter(self, question: Question) -> str:
        return f'"{question.answer * self._worked}"'


def _posed(label: str, exercise: Exercise) -> str:
    choices = exercise.choices if isinstance(exercise, Question) else ()
    listed = "\n".join(f"- **{at}** {it}" for at, it in zip(ascii_lowercase, choices, strict=False))
    return f"**{label}** {exercise.text}\n\n{listed}".strip()
