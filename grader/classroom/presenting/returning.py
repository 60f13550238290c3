"""feedback.zip: the students' pages, under names that a platform's bulk upload takes."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from zipfile import ZipFile, ZipInfo

from grader.base.spare_copies import FEEDBACK_MARK
from grader.classroom.concerns import Concern
from grader.classroom.history.ledger import Record
from grader.classroom.intake.students import Student
from grader.classroom.output import FEEDBACK_ZIP, Output
from grader.classroom.people import Listed, People, bare_name, is_group
from grader.classroom.presenting.pages import safe_name, style
from grader.classroom.rows import Row

_NOT_YOUR_WORK = (
    "**This is your feedback.** Canvas gives it the name of the file that you handed in. If it has "
    "taken the place of your notebook, run `attnlab start`, which puts yours back."
)
_NO_UPLOAD = "Canvas attaches feedback only to a notebook or zip that they uploaded"
_PERSONAL = "it has an override of their own, and Canvas may show it to their whole group"
_NO_ID = "no grading worksheet confirms Moodle's id for them"
_TEAMMATES = (
    "Teammates who uploaded nothing ({}) are not in it. They see the feedback if this is a group "
    "assignment in Canvas. Otherwise, whoever handed in should pass it on."
)
_GROUPS = (
    "The members of group submissions ({}) are not in it, since some versions of Moodle would "
    "give their pages to another student. Attach each group's page by hand. If these are no "
    "groups, the worksheet is another assignment's."
)
_NO_WORKSHEET = (
    "No feedback on lab {lab} is zipped for Moodle. A group's folder looks like a student's, so "
    "a page could reach the wrong person. Download the assignment's grading worksheet, and grade "
    "again with --lab {lab} --gradebook WORKSHEET.csv."
)


class _LeftOut(Exception):
    """The zip cannot reach this student. The text says why."""


class FeedbackZip:
    """The pages of these labs that a student should see: the one that counts, and any problem."""

    def __init__(
        self,
        rows: dict[Record, Row],
        labs: Collection[str],
        people: People,
        sources: dict[Record, Record],  # the file that a teammate's record stands for
        replaced: list[Record],
    ) -> None:
        self._people, self._sources = people, sources
        ours = {it: row for it, row in rows.items() if it.lab is None or it.lab in labs}
        self._handed_in: dict[str, list[Record]] = defaultdict(list)
        for record in (*ours, *replaced):
            self._handed_in[people.person(record.student)] += [] if record.origin else [record]
        worksheets = {lab for lab in labs if people.platform(lab) == "Moodle"}
        # All of a Moodle assignment's folders are groups', or none is. A worksheet tells which.
        in_moodle = [it for it in ours if it.student.platform == "Moodle" and not it.origin]
        of_students = {it.lab for it in in_moodle if self._participant(it.student, it.lab)}
        self._group_labs = {it.lab for it in in_moodle} - of_students
        self._teams: dict[tuple[str | None, str | None], list[Row]] = defaultdict(list)
        for row in ours.values():
            if row.group and row.counts:
                self._teams[row.lab, row.group].append(row)
        platforms = Counter(it.student.platform for it in ours if not it.origin)
        usual = max(platforms, key=lambda it: (platforms[it], bool(it)), default=None)
        self._platform = "Moodle" if worksheets else usual
        self._withheld = sorted(set(labs) - worksheets) if self._platform == "Moodle" else []
        self._labs = sorted(set(labs).difference(self._withheld))
        # A group's own folder or repository is nobody's grade, but it is where they look.
        shared = {it for it in sources.values() if is_group(people.person(it.student))}
        self._rows = {
            it: row
            for it, row in ours.items()
            if it.lab not in self._withheld
            if row.counts or row.problem or (it in shared and not self._platform)
        }

    def write(self, output: Output) -> tuple[list[str], list[Concern]]:
        """Writes the zip, and returns what to say."""
        withheld = [_NO_WORKSHEET.format(lab=lab) for lab in self._withheld]
        concerns = [Concern(FEEDBACK_ZIP, text) for text in withheld]
        if withheld and not self._labs:
            old = output.set_aside(FEEDBACK_ZIP, "old")
            return withheld + [f"An earlier zip is now {old}."] * bool(old), concerns
        files: dict[str, bytes] = {}
        uses: Counter[str] = Counter()
        owners: dict[str, dict[object, int]] = defaultdict(dict)  # numbered, by folder
        left_out: dict[str, list[Row]] = defaultdict(list)
        for record, row in self._rows.items():
            try:
                if self._platform == "Canvas":
                    start, ending = self._for_canvas(record, row)
                elif self._platform == "Moodle":
                    start, ending = self._for_moodle(record), ".html"
                else:
                    start, ending = self._folder(record, owners), ".html"
            except _LeftOut as why:
                left_out[str(why)].append(row)
                continue
            name = f"{start}feedback{f'-lab{row.lab}' if row.lab else ''}"
            uses[name.casefold()] += 1
            name = _numbered(name, uses[name.casefold()]) + ending
            files[name] = _as_a(ending, output.page(record.page).read_bytes())
        lines = withheld + output.write_report(FEEDBACK_ZIP, _zipped(files))
        form = f"named for {self._platform}" if self._platform else "in a folder for each student"
        which = f" on lab {' and '.join(self._labs)}" if self._labs else ""
        lines.append(
            f"Feedback{which}, {len(files)} in all, {form}: {output.folder / FEEDBACK_ZIP}"
        )
        if any(row.unmarked for row in self._rows.values()):
            lines.append("It lacks marks. Grade again once they are in, before you send it.")
        for reason, rows in left_out.items():
            if reason in (_TEAMMATES, _GROUPS):
                concerns.append(Concern(FEEDBACK_ZIP, reason.format(len(rows))))
                continue
            for row in rows:
                text = f"Send them {row.feedback} yourself. It is not in {FEEDBACK_ZIP}: {reason}."
                concerns.append(Concern(row.name, text, row.feedback))
        return lines, concerns

    def _for_canvas(self, record: Record, row: Row) -> tuple[str, str]:
        """Canvas goes by the first two numbers in a name: the user and a file of their last try.

        It shows the feedback under that file's name, so it must be of the same kind to open.
        """
        own = self._handed_in[self._people.person(record.student)]
        uploads = [each for it in own if it.lab in (None, record.lab) and (each := _upload(it))]
        team = self._teams[row.lab, row.group]
        is_personal = any(not _set_by_hand(row) <= _set_by_hand(other) for other in team)
        if not uploads:
            raise _LeftOut(_TEAMMATES if row.handed_in_by and not is_personal else _NO_UPLOAD)
        if is_personal:
            raise _LeftOut(_PERSONAL)
        attachment, id, name, file = max(uploads)
        if not (ending := re.search(r"\.(?:ipynb|zip)$", file.lower())):
            raise _LeftOut(_NO_UPLOAD)
        start = "" if id.startswith("anon") else re.sub(r"[\W\d_]", "", name) + "_"
        return f"{start}{id}_{attachment}_", ending[0]

    def _participant(self, student: Student, lab: str | None) -> Listed | None:
        """Their line in the lab's grading worksheet."""
        line = self._people.line(self._people.person(student), lab)
        return line if line and line.platform == "Moodle" else None

    def _for_moodle(self, record: Record) -> str:
        """Moodle goes by the id in a name, which may be a participant's or a group's."""
        owner = self._sources.get(record, record).student
        lab = record.lab or (self._labs[0] if len(self._labs) == 1 else None)
        is_of_group = owner.platform == "Moodle" and is_group(self._people.person(owner))
        if lab and (is_of_group or lab in self._group_labs):
            raise _LeftOut(_GROUPS)
        line = self._participant(record.student, lab)
        if not line or (owner.platform == "Moodle" and not self._participant(owner, lab)):
            raise _LeftOut(_NO_ID)
        name = " ".join(re.findall(r"[^\W_]+", line.name)) or "Student"
        return f"{name}_{line.id}_assignsubmission_file_"

    def _folder(self, record: Record, owners: dict[str, dict[object, int]]) -> str:
        """A folder of the student's own, named as their folder or repository was."""
        owner = self._people.person(record.student) if record.student.is_known else record
        name = safe_name(record.student.name, also=" .-")
        known = owners[name.casefold()]
        return _numbered(name, known.setdefault(owner, len(known) + 1)) + "/"


def _set_by_hand(row: Row) -> set[tuple[str, float | None, str]]:
    return {(it["task"], it["score"], it["comment"]) for it in row.overrides}


def _numbered(name: str, number: int) -> str:
    return f"{name}+{number}" if number > 1 else name


def _upload(record: Record) -> tuple[int, str, str, str] | None:
    """The attachment, the user, their name and the file's, if Canvas named the record's path."""
    student = record.student
    if student.platform != "Canvas" or not student.id:
        return None
    name = "" if student.name == student.id else bare_name(student)
    pattern = rf"(?:^|/){re.escape(name)}_?(?:LATE_)?{student.id}_(\d+)_([^/]+)"
    found = re.search(pattern, record.file)
    return (int(found[1]), student.id, name, found[2]) if found else None


def _as_a(ending: str, page: bytes) -> bytes:
    """The page as a file with this ending."""
    if ending == ".zip":
        return _zipped({"feedback.html": page})
    if ending != ".ipynb":
        return page
    body = page.decode(errors="replace").partition("</style>")[2].replace("</html>", "")
    html = f'<style>{style("verdict.css")}</style><div class="tex2jax_ignore">{body}</div>'
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/html": html}}
    note = {"cell_type": "markdown", "source": _NOT_YOUR_WORK}
    shown = {"cell_type": "code", "source": "", "execution_count": None, "outputs": [output]}
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook: dict[str, object] = {
        "cells": [{**note, "metadata": {}}, {**shown, "metadata": {}}],
        "metadata": {"kernelspec": kernel, FEEDBACK_MARK: True},
    }
    return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 4}).encode()


def _zipped(files: dict[str, bytes]) -> bytes:
    """Stores the files. Compressing would halve the size, and take as long as making the pages."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data)
    return buffer.getvalue()
