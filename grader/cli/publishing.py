"""What `release` and `site` share: their options, and their words on what is given away."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from grader.base.verdicts import InputError
from grader.cli.options import course_option
from grader.course.authored import AuthoredCourse
from grader.course.installed import load_authored_course
from grader.course.model import LabInfo
from grader.publish.files import Files, write_new
from grader.run.limits import GraderFault

_Command = TypeVar("_Command", bound=Callable[..., Any])


def publishing_options(command: _Command) -> _Command:
    options = [
        click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path)),
        click.option("--lab", "labs", multiple=True, help="Only this lab. May be repeated."),
        click.option(
            "--solutions-through",
            metavar="LAB",
            help="Include the solutions of this earlier lab and of those before it.",
        ),
        course_option(),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def publish(
    make: Callable[[AuthoredCourse, list[LabInfo], LabInfo | None], Files],
    folder: Path,
    labs: tuple[str, ...],
    solutions_through: str | None,
) -> tuple[Files, str]:
    """Writes what `make` gives. Returns those files, and a sentence on the solutions in them."""
    course = load_authored_course()
    chosen = course.chosen(labs)
    solved = course.lab(solutions_through) if solutions_through else None
    # Whatever else lay there would reach the students too. A new git repository counts as empty.
    if found := sorted(path.name for path in folder.glob("*") if not path.name.startswith(".")):
        raise InputError(f"{folder} already holds {found[0]}. Name a new or empty folder.")
    from grader.publish.handout import answers_shown  # takes seconds to import

    for change in course.changes:
        click.echo(change)
    try:
        files = make(course, chosen, solved)
    except GraderFault as fault:
        raise InputError(f"The course has a fault: {fault}. `verify` names the file.") from fault
    write_new(folder, files)
    shown = answers_shown(course, chosen, solved)
    held = "\n  ".join([", except:", *shown]) if shown else "."
    return files, f"It holds no solutions{held}"
