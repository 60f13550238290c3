"""The file to upload: the platform's own export with one column filled in."""

import re
from collections import defaultdict
from typing import NamedTuple

from grader.classroom.finding import stem
from grader.classroom.naming import Student, as_typed
from grader.classroom.platforms import Enrolled, Gradebook
from grader.classroom.review import Note
from grader.classroom.rows import Row
from grader.classroom.tables import csv_text, plain
from grader.classroom.typed import BYTE_ORDER_MARK
from grader.course.installed import load_course
from grader.display import points


class Upload(NamedTuple):
    text: str
    summary: str
    notes: list[Note]


def fill_in(gradebook: Gradebook, students: dict[Student, list[Row]]) -> Upload:
    """A cell is changed only where the student has exactly one score."""
    rows_by_line, notes = _match(gradebook, students)
    table, column, possible = gradebook.table, gradebook.column, gradebook.points_possible
    cells = {line.number: list(line.cells) for line in (table.header, *table.lines)}
    filled = 0
    for student in gradebook.students:
        rows, own = rows_by_line[student.line.number], cells[student.line.number]
        grades = {_grade(row, possible) for row in rows if row.score is not None}
        if plain(own[column]) == "ex":
            reason = "Is excused" if rows else ""
        elif len(grades) == 1:
            own[column], reason = grades.pop(), ""
            filled += 1
            if len(rows) > 1:
                used = next(row for row in rows if row.score is not None)
                text = f"Has {len(rows)} files. The score to upload is that of {used.file}."
                notes.append(Note(student.name, text, used.feedback))
        elif grades:
            reason = "Has several files with different scores. Remove one or override the total"
        else:
            reason = "Has no file that could be graded" if rows else "Handed in nothing"
        if reason:
            text = f"{reason}. The gradebook's line {student.line.number} is left as it was."
            notes.append(Note(student.name, text, rows[0].feedback if rows else ""))
    scale = (
        f"scaled to {points(possible)} points" if possible else "unscaled, as it gives no points"
    )
    summary = (
        f"{gradebook.platform}: filled in {table.header.cells[column]!r} for {filled} of "
        f"{len(gradebook.students)} students, {scale}."
    )
    return Upload(BYTE_ORDER_MARK * table.has_mark + csv_text(cells.values()), summary, notes)


def _grade(row: Row, possible: float | None) -> str:
    """With a decimal point, which both platforms read in any locale."""
    score = row.score or 0
    return points(score * possible / row.max_score if possible and row.max_score else score)


def _match(
    gradebook: Gradebook, students: dict[Student, list[Row]]
) -> tuple[dict[int, list[Row]], list[Note]]:
    by_id, by_login = defaultdict(list), defaultdict(list)
    for enrolled in gradebook.students:
        by_id[enrolled.id].append(enrolled)
        for login in set(map(as_typed, enrolled.logins)):
            by_login[login].append(enrolled)
    rows_by_line: dict[int, list[Row]] = defaultdict(list)
    notes = []
    lab_name = _lab_name()
    for student, rows in students.items():
        if student.id is None:
            name = as_typed(student.name)
            found = by_login[name] or by_login[as_typed(lab_name.sub("", name))]
        else:
            found = by_id[student.id] if student.platform == gradebook.platform else []
            found = [it for it in found if student.platform != "Moodle" or _is_same(student, it)]
        if len({it.id or it.line.number for it in found}) == 1:
            for enrolled in found:
                rows_by_line[enrolled.line.number] += rows
        else:
            text = f"Matches {'several rows' if found else 'no row'} of the gradebook."
            notes.append(Note(student.name, text, rows[0].feedback))
    return rows_by_line, notes


def _lab_name() -> re.Pattern[str]:
    """What stands before or after the login in `lab1-s017` or `s017_01_block`."""
    notebooks = (re.escape(stem(lab.notebook)) for lab in load_course().labs.values())
    name = "|".join([*notebooks, r"lab[ _-]?\d{1,2}"])
    return re.compile(rf"^(?:{name})[ _-]+|[ _-]+(?:{name})$")


def _is_same(student: Student, enrolled: Enrolled) -> bool:
    """Moodle names a group's folder by the group's id, which may be some participant's too."""
    words = re.findall(r"[^\W\d_]+", as_typed(student.name))
    # The folder's name has lost its punctuation, and may show more names than the worksheet.
    letters = re.sub(r"[\W\d_]", "", as_typed(enrolled.name))
    return 2 * sum(len(word) for word in words if word in letters) > sum(map(len, words))
