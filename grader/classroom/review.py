"""What shows only when a student's files are seen together: helpers and duplicates."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.classroom.marking import Job
from grader.classroom.naming import Student
from grader.classroom.overrides import unused
from grader.classroom.rows import Row
from grader.display import points

_MAX_DUPLICATES_NAMED = 10


class Note(NamedTuple):
    subject: str
    text: str
    page: str = ""


@dataclass
class Review:
    students: dict[Student, list[Row]] = field(default_factory=dict)
    attention: list[Note] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for rows in self.students.values() for row in rows]


def review(jobs: list[Job], rows: list[Row], strays: list[str]) -> Review:
    found = Review(skipped=list(strays))
    by_student: dict[str, list[tuple[Job, Row]]] = defaultdict(list)
    for job, row in zip(jobs, rows, strict=True):
        by_student[job.submission.student.key].append((job, row))
    for files in by_student.values():
        first = files[0][0]
        work = [row for job, row in files if job.submission.entry.kind == "upload"]
        work = work or [
            max((row for _, row in files), key=lambda row: (row.score or 0, not row.problem))
        ]
        ids, best = set(map(id, work)), _best_scores(work)
        kept = []
        for _, row in files:
            if id(row) in ids or _is_work_too(row, best):
                kept.append(row)
            else:
                found.skipped.append(row.file)
        found.students[first.submission.student] = kept
        found.attention += [Note(it.file, it.problem, it.feedback) for it in kept if it.problem]
        found.attention += _mark_duplicates(kept)
        found.attention += [Note("Override", text) for text in unused(first.overrides, kept)]
    return found


def _best_scores(rows: list[Row]) -> dict[str | None, float]:
    ranked = sorted((row for row in rows if row.tasks), key=_earned)
    return {row.lab: _earned(row) for row in ranked}


def _earned(row: Row) -> float:
    return float(sum(task["score"] for task in row.tasks))


def _is_work_too(script: Row, best: dict[str | None, float]) -> bool:
    """A .py file is a helper or a mere export, unless it holds work that no notebook has."""
    attempted = sum(task["status"] != "todo" for task in script.tasks)
    is_lab = attempted > 0 and 3 * attempted >= len(script.tasks)
    return is_lab and _earned(script) > best.get(script.lab, -1)


def _mark_duplicates(rows: list[Row]) -> list[Note]:
    by_lab = defaultdict(list)
    for row in rows:
        if row.score is not None:
            by_lab[row.lab].append(row)
    notes = []
    for lab, same in by_lab.items():
        if len(same) > 1:
            named = same[:_MAX_DUPLICATES_NAMED]
            for row in same:
                row.duplicates = [other.file for other in named if other is not row]
            listed = ", ".join(f"{row.file} (score {points(row.score or 0)})" for row in named)
            text = f"Duplicates: {len(same)} files for lab {lab}: {listed}."
            notes.append(Note(same[0].student, text, same[0].feedback))
    return notes
