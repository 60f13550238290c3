import json
from collections.abc import Collection, Mapping
from pathlib import Path

import click

from grader.base.folders import STORED_KEY, tie_to_course
from grader.base.spare_copies import protect_notebooks
from grader.base.verdicts import InputError
from grader.cli.options import course_of_folder, course_option
from grader.course.editions import VERSION
from grader.course.model import Course
from grader.publish.installation import refuse_if_outdated
from grader.publish.notebooks import available_labs, past_marks, present_lesson, stub_notebook
from grader.publish.work_folder import (
    default_folder,
    holds_a_lab,
    record,
    record_marks,
    recorded,
    remember,
    their_notebook,
)
from grader.updating.folder import update_notebook, write_whole
from grader.updating.handouts import install, installed_version, read_handout

_REPLACED = "replaced-handouts"


@click.command()
@click.argument("handout", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of your labs, if it is not the one that `start` opens.",
)
@course_option()
def update(handout: Path | None, folder: Path | None) -> None:
    """Take in a new HANDOUT, a folder or a zip: its labs, its corrections and its checks.

    Without one, your notebooks get the lessons that are installed now. Your answers and notes stay,
    and a notebook is backed up before it changes. Exits 1 if a notebook had to be left as it was.
    """
    course = course_of_folder(folder)
    folder = (folder or default_folder(course)).resolve()
    was_in_use, present = holds_a_lab(folder, course), installed_version()
    if new := handout and read_handout(handout):
        lessons, past = new.lessons, new.past_marks
    else:
        refuse_if_outdated()
        lessons = {lab.notebook: stub_notebook(course, lab) for lab in available_labs(course)}
        past = past_marks(course)
    is_other = bool(new and new.version != present)
    is_older = bool(new and is_other and new.version in recorded(folder, _REPLACED))

    click.echo(f"Your labs are in {folder}")
    for notice in protect_notebooks(folder):
        click.echo(notice)
    all_done = _update_notebooks(course, folder, lessons, past, only_add=is_older)
    protect_notebooks(folder)
    remember(folder, course, was_in_use)
    tie_to_course(folder)
    if is_older:
        click.echo("You had this hand-out before, and another since. That one stays in force.")
    elif is_other and not STORED_KEY.exists():
        click.echo(_whose_checks(course, lessons))
    elif new and is_other:
        click.echo("Installing the new checks...")
        record(folder, _REPLACED, [present])
        install(new)
        click.echo("Done. If a notebook is running, restart its kernel.")
    if not all_done:
        click.echo("When you have seen to what is left, run this command again.")
        click.get_current_context().exit(1)


def _whose_checks(course: Course, lessons: Mapping[str, bytes]) -> str:
    """For a full installation, which a hand-out's package would replace, solutions and all."""
    ours = {lab.notebook: lab for lab in course.labs.values()}
    unlike = [
        name
        for name, lesson in lessons.items()
        if name not in ours
        or json.loads(lesson)["metadata"].get(VERSION) != present_lesson(course, ours[name])[0]
    ]
    if not unlike:
        return "This installation has a whole course with the same lessons, so its checks stay."
    return (
        f"This installation has a whole course, whose checks are for other lessons than the "
        f"hand-out's {', '.join(unlike)}. To get the hand-out's checks, set it up as its README "
        "says, in an environment of its own, and run `attnlab start` there with your labs' folder."
    )


def _update_notebooks(
    course: Course,
    folder: Path,
    lessons: Mapping[str, bytes],
    past: Collection[str],
    only_add: bool,
) -> bool:
    all_done = True
    for name, lesson in lessons.items():
        try:
            if (path := their_notebook(folder, name, course)) is None:
                write_whole(folder / name, lesson)
                told = f"added    {name}"
            elif not only_add and (backup := update_notebook(path, name, lesson, past)):
                told = f"updated  {path.name}; your earlier copy is {backup.relative_to(folder)}"
            else:
                told = f"kept     {path.name}"
            record_marks(folder, lesson)
        except (InputError, OSError) as error:
            all_done, told = False, f"LEFT     {name}: {error}"
        click.echo(f"  {told}")
    return all_done
