"""Which course this installation has."""

from functools import cache
from pathlib import Path

from grader.course.authored import AuthoredCourse
from grader.course.model import Course
from grader.results import InputError

STORED_KEY = Path(__file__).with_name("practice.key")  # only a hand-out has this file


@cache
def load_course() -> Course:
    if STORED_KEY.exists():
        from grader.course.stored import StoredCourse

        return StoredCourse(STORED_KEY)
    return AuthoredCourse()


def load_authored_course() -> AuthoredCourse:
    course = load_course()
    if not isinstance(course, AuthoredCourse):
        raise InputError("This needs the solutions, and a student hand-out does not have them.")
    return course
