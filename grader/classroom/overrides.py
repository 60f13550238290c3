"""The instructor's manual scores and comments, and the late penalty."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

from grader.classroom.naming import Submission, as_typed
from grader.classroom.rows import Row
from grader.classroom.settings import Settings
from grader.classroom.tables import Line, Table, plain, read_table
from grader.classroom.typed import no_such
from grader.course.installed import load_course
from grader.results import Graded, InputError

TOTAL, LATE = "total", "late"

_HEADINGS = {
    "student": ("student",),
    "lab": ("lab",),
    "task": ("task",),
    "score": ("score", "points"),
    "comment": ("comment", "comments"),
}
_MAX_MISTAKES = 20
_WHICH_LAB = "This student has several files. Say which lab is meant, in a column named lab."
_WANTED = "The header must name the columns student, task, score and comment."


@dataclass(frozen=True)
class Override:
    task: str  # or TOTAL, or LATE, whose score is a penalty in percent
    lab: str | None  # None: that of the student's only notebook
    score: float | None  # None: only a comment
    comment: str
    is_only_file: bool
    place: str = field(repr=False)  # so that moving a line regrades nobody


def adjust(
    graded: Graded, submission: Submission, overrides: list[Override], settings: Settings
) -> tuple[Graded, Row]:
    """Tasks' overrides come first, then the late penalty. An overridden total is final."""
    applied = {each.task: each for each in overrides if _applies(each, graded)}
    scores = {task: each.score for task, each in applied.items() if each.score is not None}
    before = {task.name: task.score for task in graded.tasks}
    tasks = [replace(it, score=scores[it.name]) if it.name in scores else it for it in graded.tasks]
    graded = replace(graded, tasks=tasks)
    row = Row(**graded.to_json(submission.student.name, submission.entry.file))
    row.platform_id, row.late = submission.student.id, submission.is_late or bool(scores.get(LATE))
    if row.score is not None:
        percent = scores.get(LATE, settings.late_penalty_percent if row.late else 0)
        row.late_penalty = round(row.score * percent / 100, 4)
        row.score = before[TOTAL] = round(row.score - row.late_penalty, 4)
    if TOTAL in scores and (lab := graded.lab or applied[TOTAL].lab):
        row.lab, row.score, row.late_penalty, row.problem = lab, scores[TOTAL], 0, None
        row.max_score = sum(settings.points_of(load_course(), lab).values())
    row.overrides = [
        {"task": task, "score": each.score, "was": before.get(task), "comment": each.comment}
        for task, each in applied.items()
    ]
    return graded, row


def _applies(override: Override, graded: Graded) -> bool:
    if not graded.problem:
        return override.lab in (None, graded.lab)
    has_lab = override.score is None or bool(override.lab or graded.lab)
    return override.task == TOTAL and override.is_only_file and has_lab


def unused(overrides: list[Override], rows: list[Row]) -> list[str]:
    """What can be told only once a student's files are graded. Raises InputError for a mistake."""
    notes = []
    for each in overrides:
        used = [
            row
            for row in rows
            if any(it["task"] == each.task for it in row.overrides)
            and (each.lab in (None, row.lab) or row.problem)
        ]
        if not used:
            notes.append(
                f"{each.place}: Not applied, since {rows[0].student} has no graded file for it. "
                "For a file that cannot be graded, give the lab and the total."
            )
        elif len({row.lab for row in used}) > 1:
            raise InputError(f"{each.place}: {_WHICH_LAB}")
        elif each.task == TOTAL and (each.score or 0) > (most := used[0].max_score or 0):
            raise InputError(f"{each.place}: {_too_much(each.score or 0, TOTAL, most)}")
    return notes


def load_overrides(
    path: Path | None, submissions: list[Submission], lab: str | None, settings: Settings
) -> dict[str, list[Override]]:
    """By the key of the student. Raises InputError with every mistake's file and line."""
    if path is None:
        return {}
    table = read_table(path, _find_header, _WANTED, is_typed=True)
    reader = _Reader(table, submissions, lab, settings)
    mistakes = []
    for line in table.lines:
        try:
            reader.read(line)
        except InputError as error:
            mistakes.append(str(error))
        if len(mistakes) == _MAX_MISTAKES:
            break
    if mistakes:
        raise InputError("\n".join(mistakes))
    return reader.overrides


def _find_header(lines: list[Line]) -> int | None:
    for position, line in enumerate(lines):
        cells = set(map(plain, line.cells))
        if "student" in cells and cells.intersection(_HEADINGS["score"]):
            return position
    return None


def _too_much(score: float, task: str, most: float) -> str:
    return f"The score {score:g} is more than the {most:g} that {task} allows."


class _Reader:
    def __init__(
        self, table: Table, submissions: list[Submission], lab: str | None, settings: Settings
    ) -> None:
        self.overrides: dict[str, list[Override]] = defaultdict(list)
        self._table, self._lab, self._settings = table, lab, settings
        self._course = load_course()
        self._columns = {key: table.column(*names) for key, names in _HEADINGS.items()}
        self._files: dict[str, list[Submission]] = defaultdict(list)
        self._keys: dict[str, set[str]] = defaultdict(set)
        for each in submissions:
            self._files[each.student.key].append(each)
            for name in filter(None, (each.student.name, each.student.id)):
                self._keys[as_typed(name)].add(each.student.key)
        # Under a misspelt heading, a task's score would pass for the total.
        for position, heading in enumerate(table.header.cells):
            close = get_close_matches(plain(heading), _HEADINGS, 1, cutoff=0.75)
            if close and self._columns[close[0]] is None and position not in self._columns.values():
                raise table.mistake(table.header, no_such("column", plain(heading), close))
        if (
            table.lines
            and self._columns["task"] is None
            and len(table.header.cells)
            > sum(column is not None for column in self._columns.values())
        ):
            raise table.mistake(table.header, _WANTED)

    def _cell(self, line: Line, name: str) -> str:
        column = self._columns[name]
        return "" if column is None else line.cells[column].strip()

    def read(self, line: Line) -> None:
        task = self._task(line)
        lab = self._lab_of(line, task)
        if self._lab and lab != self._lab:
            return
        key = self._student(line)
        files = self._files[key]
        is_only_file = (sum(each.entry.kind == "upload" for each in files) or len(files)) == 1
        if lab is None and not is_only_file:
            raise self._table.mistake(line, _WHICH_LAB)
        for other in self.overrides[key]:
            if other.task == task and (other.lab == lab or None in (other.lab, lab)):
                raise self._table.mistake(line, f"This student's {task} is also at {other.place}.")
        score, comment = self._score(line, task, lab), self._cell(line, "comment")
        if score is None and not comment:
            raise self._table.mistake(line, "This line has neither a score nor a comment.")
        place = f"{self._table.path}, line {line.number}"
        self.overrides[key].append(Override(task, lab, score, comment, is_only_file, place))

    def _student(self, line: Line) -> str:
        typed = self._cell(line, "student")
        keys = self._keys.get(as_typed(typed), set())
        if len(keys) > 1:
            raise self._table.mistake(line, f"{typed!r} fits several students.")
        if not keys:
            names = (files[0].student.name for files in self._files.values())
            raise self._table.mistake(line, no_such("submission by", typed, names))
        return next(iter(keys))

    def _task(self, line: Line) -> str:
        typed = self._cell(line, "task") or TOTAL
        known = [TOTAL, LATE, *(name for lab in self._course.labs.values() for name in lab.tasks)]
        task = next((name for name in known if plain(name) == plain(typed)), None)
        if task is None:
            raise self._table.mistake(line, no_such("task", typed, known))
        if task in self._settings.left_out:
            raise self._table.mistake(line, f"The course file leaves {task} out.")
        return task

    def _lab_of(self, line: Line, task: str) -> str | None:
        typed = self._cell(line, "lab")
        try:
            lab = self._course.lab(typed).id if typed else None
        except InputError as error:
            raise self._table.mistake(line, str(error)) from error
        if task in (TOTAL, LATE):
            return lab or self._lab
        own = self._course.functions[task].lab
        if lab not in (None, own):
            raise self._table.mistake(line, f"{task} is a task of lab {own}, not of lab {lab}.")
        return own

    def _score(self, line: Line, task: str, lab: str | None) -> float | None:
        if (column := self._columns["score"]) is None or not self._cell(line, "score"):
            return None
        if task == LATE:
            most = 100.0
            line.cells[column] = line.cells[column].replace("%", "")
        else:
            labs = [lab] if lab else self._course.labs
            points = [self._settings.points_of(self._course, each) for each in labs]
            most = max(sum(each.values()) if task == TOTAL else each[task] for each in points)
        score = self._table.number(line, column, most)
        if score > most and (lab or task == LATE):
            raise self._table.mistake(line, _too_much(score, task, most))
        return score
