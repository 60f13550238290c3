"""The course in use: a hand-out's stored one, or the one that `--course` names, or ours."""

import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from grader.base.folders import (
    COURSE_FILE,
    COURSE_VARIABLE,
    PUBLIC,
    STORED_KEY,
    course_file,
    course_folders,
    public_folders,
)
from grader.base.verdicts import NO_SOLUTIONS, InputError
from grader.course.model import Course

if TYPE_CHECKING:  # a hand-out has no use for it, and starts sooner without
    from grader.course.authored import AuthoredCourse

_loaded: dict[Path | None, Course] = {}  # by course file


def use_course(path: Path) -> Path:
    """Chooses a course file, or a folder that holds one, for all that follows. Returns the file."""
    is_folder = path.is_dir()
    path = (path / COURSE_FILE if is_folder else path).resolve()
    if is_folder and not (path.is_file() and b"extends" in path.read_bytes()):
        raise InputError(f'A course\'s folder needs the line extends = "attnlab" atop {path}.')
    os.environ[COURSE_VARIABLE] = str(path)
    _loaded.pop(path, None)  # the file may have changed
    _switch_public_folders.cache_clear()
    return path


def load_course() -> Course:
    _switch_public_folders(path := course_file())
    if path not in _loaded:
        _loaded[path] = _load(path)
    return _loaded[path]


@lru_cache(1)  # so it runs only when the course changes
def _switch_public_folders(path: Path | None) -> None:
    """Points the kit and the probes at this course, if they were imported under another."""
    for kind in [] if STORED_KEY.exists() else PUBLIC:
        if package := sys.modules.get(f"grader.{kind}"):
            package.__path__[:-1] = public_folders(kind)


def _load(path: Path | None) -> Course:
    if path and not path.is_file():
        raise InputError(f"The course file {path} is gone. Name its new place with --course.")
    if STORED_KEY.exists():
        from grader.course.stored import StoredCourse

        return StoredCourse(STORED_KEY)
    from grader.course.authored import AuthoredCourse
    from grader.course.settings import load_settings

    course = AuthoredCourse(course_folders())
    if path:
        course.use_settings(load_settings(path, course))
    return course


def load_authored_course() -> "AuthoredCourse":
    from grader.course.authored import AuthoredCourse

    course = load_course()
    if not isinstance(course, AuthoredCourse):
        raise InputError(NO_SOLUTIONS)
    return course
