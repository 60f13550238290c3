"""The untouched notebooks that this installation can give to a student."""

from pathlib import Path

from grader.course.authored import AuthoredCourse
from grader.course.model import Course, LabInfo

STORED_NOTEBOOKS = Path(__file__).with_name("released")  # only a hand-out has this folder


def available_labs(course: Course) -> list[LabInfo]:
    """A hand-out knows the labs before its own, but does not have their notebooks."""
    return [
        lab
        for lab in course.labs.values()
        if isinstance(course, AuthoredCourse) or (STORED_NOTEBOOKS / lab.notebook).exists()
    ]


def stub_notebook(course: Course, lab: LabInfo) -> bytes:
    if not isinstance(course, AuthoredCourse):
        return (STORED_NOTEBOOKS / lab.notebook).read_bytes()
    from grader.author.build import notebook_text  # takes seconds to import

    return notebook_text(course, lab, worked=False).encode()
