"""Finding a student's notebooks of earlier labs."""

from contextlib import suppress
from pathlib import Path

from grader.course.model import Course, LabInfo
from grader.reading.cells import read_bytes, read_cells
from grader.reading.program import Program
from grader.reading.recognise import recognise
from grader.results import InputError


def read_program(path: Path) -> Program:
    return Program(read_cells(read_bytes(path), path.name))


def find_notebook(folder: Path, lab: LabInfo, course: Course) -> tuple[Path, Program]:
    """The notebook under its own name, or else the only one in the folder that holds this lab."""
    if (path := folder / lab.notebook).exists():
        try:
            return path, read_program(path)
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from error
    found = []
    for path in sorted(folder.glob("*.ipynb")):
        with suppress(InputError):
            if recognise(program := read_program(path), course) is lab:
                found.append((path, program))
    if len(found) > 1:
        names = ", ".join(path.name for path, _ in found)
        raise InputError(f"Several notebooks hold it ({names}). Name yours {lab.notebook}.")
    if not found:
        raise InputError(f"{lab.notebook} is not in this folder.")
    return found[0]
