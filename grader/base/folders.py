"""Where the course in use lies: ours, an instructor's own, or theirs on top of ours."""

import os
import re
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

COURSE_VARIABLE = "ATTNLAB_COURSE"  # so that workers, the sandbox and kernels inherit the choice
COURSE_FILE = "course.toml"
BUILT_IN = Path(__file__).parents[2] / "solutions"
STORED_KEY = Path(__file__).parents[1] / "course" / "practice.key"  # only a hand-out has this
LAB_FOLDER = re.compile(r"lab(\d\d[a-z]?)")
PUBLIC = ("kit", "probes")  # all of a course that a hand-out or a student's process may load
STATE_FOLDER = ".attnlab-state"  # among a student's notebooks: what `update` and `progress` note
EXTENDS = {"attnlab": [BUILT_IN], "nothing": []}

_TIE = ".attnlab-course"  # among notebooks, the path of their course file
_IS_HANDOUT = STORED_KEY.exists()


def course_file() -> Path | None:
    """The file that the variable names, or else the one that the current folder is tied to."""
    if _IS_HANDOUT:
        return None
    if COURSE_VARIABLE not in os.environ:
        follow_tie(Path())
    if not (named := os.environ.get(COURSE_VARIABLE)):
        return None
    path = Path(named).absolute()
    os.environ[COURSE_VARIABLE] = str(path)  # other processes start in other folders
    return path / COURSE_FILE if path.is_dir() else path


def tie_to_course(folder: Path) -> None:
    """Makes the notebooks in `folder` use the present course, however they are opened later."""
    if path := course_file():
        (folder / _TIE).write_bytes(name := os.fsencode(path))
        if name not in _chosen_before():
            _record().parent.mkdir(parents=True, exist_ok=True)
            with _record().open("ab") as record:
                record.write(name + b"\n")


def follow_tie(folder: Path) -> None:
    """Chooses the course that `folder` is tied to, unless one is chosen already.

    Loading a course runs its code, and the folder may be a student's. So only a course that this
    user has named before is followed.
    """
    if not os.environ.get(COURSE_VARIABLE) and (folder / _TIE).is_file():
        with suppress(OSError):
            if (name := (folder / _TIE).read_bytes()) in _chosen_before():
                os.environ[COURSE_VARIABLE] = os.fsdecode(name)


def _chosen_before() -> list[bytes]:
    return _record().read_bytes().splitlines() if _record().exists() else []


def _record() -> Path:
    import click

    return Path(click.get_app_dir("attnlab"), "courses")


def extended_by(path: Path) -> list[Path] | None:
    """The folders that a course file builds on, or None if it is only a file of settings."""
    import tomli

    with suppress(OSError, ValueError, KeyError, TypeError):  # reading the settings says why
        return EXTENDS[tomli.loads(path.read_text("utf-8-sig"))["extends"]]
    return None


def course_folders() -> list[Path]:
    """The course's folders, ours first. A course file's own counts only if it says `extends`."""
    if (path := course_file()) and (below := extended_by(path)) is not None:
        return [*below, path.parent]
    return [BUILT_IN]


def first_free(paths: Iterable[Path]) -> Path:
    return next(path for path in paths if not os.path.lexists(path))


def move(source: Path, target: Path) -> Path:
    """Renames in one step. On Windows it waits for a virus scanner or sync program to let go."""
    for _ in range(50 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return source.replace(target)
        time.sleep(0.1)
    return source.replace(target)


def public_folders(kind: str) -> list[str]:
    return [str(folder / kind) for folder in course_folders()]


def course_files(folder: Path) -> list[Path]:
    """The course's own files, without submissions, results or what editors leave beside them."""
    found = sorted(folder.glob("*.py"))
    for part in sorted(folder.iterdir()):
        is_package = os.path.exists(part / "__init__.py")
        if is_package or LAB_FOLDER.fullmatch(part.name) or part.name in PUBLIC:
            found += sorted(part.rglob("*"))
    return [
        path
        for path in found
        if path.is_file()
        and not path.name.endswith((".pyc", ".ipynb", "~"))
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
