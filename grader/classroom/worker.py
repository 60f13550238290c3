"""What a worker does with a submission: read it, grade it, and store the verdicts."""

import sys
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from grader.base.verdicts import Graded, InputError
from grader.classroom.history.ledger import Record, read_graded, write_graded
from grader.classroom.intake.layout import StudentFile
from grader.classroom.intake.side_files import SideFile, SideFiles, digest_of
from grader.classroom.output import Output
from grader.course.model import Settings
from grader.plugin.session import Notebook, grade_one
from grader.read.cells import read_document
from grader.sandbox.launcher import Launcher, NoIsolation
from grader.saved.grading import Grader


@dataclass(frozen=True)
class Worker:
    submissions: list[StudentFile]
    earlier: dict[str, list[SideFile]]  # the files of other batches, by student
    output: Output
    batch: str
    seed: int
    lab: str | None
    left_out: tuple[str, ...]
    basis: dict[str, str]  # what bears on every grade

    def grade(self, launcher: Launcher, position: int) -> Record:
        """Grades one file, unless its verdicts are stored already."""
        record, notebook, problem = self._open(self.submissions[position])
        stored = read_graded(self.output, record.key)
        if stored and not stored.grader_fault:
            return replace(record, lab=stored.lab, is_resumed=True)
        if problem:
            return self._finish(record, Graded(self.lab, problem=problem))
        graded = self._graded(launcher, notebook)
        if launcher.isolation == "kernel" and _may_need_newer_python(graded, notebook):
            with suppress(NoIsolation), closing(Launcher("wasm", launcher.limits)) as newer:
                graded = max(graded, self._graded(newer, notebook), key=lambda it: it.score or 0)
        return self._finish(record, graded)

    def with_verdicts(self, record: Record) -> Record:
        """They come by file. A worker ended halfway through a long reply would hang the pool."""
        return replace(record, graded=read_graded(self.output, record.key) or record.graded)

    def lost(self, position: int) -> Record:
        """The record of a file whose worker died. It stays unread, since reading may be why."""
        problem = "The grader failed before it finished this file."
        record = self._record(self.submissions[position], digest_of(problem), "")
        return self._finish(record, Graded(self.lab, problem=problem, grader_fault=True))

    def _graded(self, launcher: Launcher, notebook: Notebook) -> Graded:
        settings = Settings(left_out=self.left_out)
        return grade_one(Grader(launcher, self.seed, self.lab, settings), notebook)

    def _open(self, submission: StudentFile) -> tuple[Record, Notebook, str | None]:
        entry, data, problem = submission.entry, b"", submission.entry.problem
        if entry.location and not problem:
            try:
                data = entry.location.read()
            except InputError as error:
                problem = str(error)
        others = SideFiles(
            entry, data, submission.files, self.earlier.get(submission.student.key, [])
        )
        # What it imports is part of the answer, and so of the version.
        files = {it.location: it.file for it in submission.files}
        used = [it for it in others.used() if it.location in files]
        digests = [digest_of(data), problem, *sorted(it.digest for it in used)]
        record = self._record(submission, digest_of(digests), others.digest)
        record.uses = [files[it.location] for it in used]
        record.files = [it for it in others.found.values() if it.location in files]
        if entry.location and not problem:
            record.files.insert(0, SideFile(others.own_name, entry.location, digest_of(data)))
        notebook = Notebook(data, entry.parts[-1], others=others.readers)
        return record, notebook, problem

    def _record(self, submission: StudentFile, version: str, others: str) -> Record:
        student, file = submission.student, submission.entry.file
        basis = self.basis | {"other files": others}
        key = digest_of([self.lab, self.left_out, basis, student.key, file, version])
        is_script = submission.entry.kind == "extra"
        return Record(student, file, self.batch, key, version, basis, submission.is_late, is_script)

    def _finish(self, record: Record, graded: Graded) -> Record:
        write_graded(self.output, record.key, graded)
        return replace(record, lab=graded.lab)


def _may_need_newer_python(graded: Graded, notebook: Notebook) -> bool:
    """Whether a task raises here, though it passed in a newer Python, such as a browser's."""
    if not graded.attention:  # which a newer Python and an error always get
        return False
    document = read_document(notebook.data, notebook.file_name)
    raising = {task.name for task in graded.tasks if task.status == "error"}
    return document.python > sys.version_info[:2] and bool(raising & document.passed)
