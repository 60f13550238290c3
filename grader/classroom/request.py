"""What `attnlab grade` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.base.verdicts import InputError
from grader.sandbox.launcher import Isolation


@dataclass(frozen=True)
class Request:
    submissions: Path | None
    out: Path
    jobs: int
    lab: str | None = None
    seed: int | None = None
    isolation: Isolation = "safe"
    course_file: Path | None = None
    overrides: Sequence[Path] = ()
    gradebook: Path | None = None
    assignment: str | None = None
    encoding: str = "utf-8"
    student: str | None = None
    students_in: Sequence[str] = ()
    forget: Sequence[str] = ()
    groups: Path | None = None
    roster: Path | None = None
    attempts: str | None = None

    def check(self, has_results: bool) -> None:
        """Refuses options that lack another, or that have nothing to work on."""
        if not (self.submissions or has_results):
            raise InputError(f"Give the submissions to grade. {self.out} holds no results yet.")
        if not self.submissions and (self.seed is not None or self.student or self.students_in):
            raise InputError("--seed, --student and --students-in need the submissions.")
        if self.assignment and not self.gradebook:
            raise InputError("--assignment names a column of the file given with --gradebook.")
        if self.gradebook and not self.lab:
            raise InputError("Give --lab with --gradebook, so that no other lab is uploaded.")
