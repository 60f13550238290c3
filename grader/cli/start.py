import os
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from grader.base.folders import COURSE_VARIABLE, tie_to_course
from grader.base.spare_copies import protect_notebooks
from grader.base.verdicts import InputError
from grader.cli.options import course_of_folder, course_option
from grader.course.model import Course, LabInfo
from grader.publish.files import ENGINE, write_new
from grader.publish.installation import outdated_notice, python_command
from grader.publish.notebooks import available_labs, is_of_another_version, stub_notebook
from grader.publish.pages import place_pages
from grader.publish.work_folder import (
    default_folder,
    holds_a_lab,
    record_marks,
    remember,
    their_notebook,
)

_AT_ONCE_SECONDS = 2


@click.command()
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option("--no-open", is_flag=True, help="Only write the notebooks.")
@course_option()
def start(folder: Path | None, no_open: bool) -> None:
    """Put the labs in DIR and open JupyterLab where you left off. Never overwrites work.

    DIR is by default the current folder if it holds a lab, and otherwise my-labs. With a hand-out,
    it is the folder of your earlier labs, or else my-labs in your home folder.
    """
    course = course_of_folder(folder)
    labs = available_labs(course)
    folder = (folder or default_folder(course)).resolve()
    put_back = protect_notebooks(folder)
    theirs = {lab.id: path for lab in course.labs.values() if (path := _found(folder, lab, course))}
    added = {lab.notebook: stub_notebook(course, lab) for lab in labs if lab.id not in theirs}
    was_in_use = holds_a_lab(folder, course)
    write_new(folder, added)
    for lesson in added.values():
        record_marks(folder, lesson)
    place_pages(folder)
    remember(folder, course, was_in_use)
    tie_to_course(folder)
    click.echo(f"Your labs are in {folder}")
    for lab in labs:
        told = f"kept   {theirs[lab.id].name}" if lab.id in theirs else f"added  {lab.notebook}"
        click.echo(f"  {told}")
    for notice in (*put_back, *_notices(course, labs, theirs)):
        click.echo(notice)
    if not no_open:
        _open_in_jupyterlab(folder / min(added) if added else _last_saved(theirs.values()))


def _found(folder: Path, lab: LabInfo, course: Course) -> Path | None:
    if os.path.lexists(folder / lab.notebook):
        return folder / lab.notebook
    with suppress(InputError):  # of several that hold the lab, none is known to be the one
        return their_notebook(folder, lab.notebook, course)
    return None


def _last_saved(notebooks: Collection[Path]) -> Path:
    """The first of those that were saved last. `start` and `update` write several at once."""
    times = {path: path.lstat().st_mtime for path in notebooks}
    return next(path for path in times if times[path] > max(times.values()) - _AT_ONCE_SECONDS)


def _notices(course: Course, labs: list[LabInfo], theirs: dict[str, Path]) -> Iterator[str]:
    kept = [(theirs[lab.id], lab) for lab in labs if lab.id in theirs]
    if others := [path.name for path, lab in kept if is_of_another_version(path, course, lab)]:
        yield (
            f"Made from another version of the lesson: {', '.join(others)}. `attnlab update` "
            "brings this version in around your answers and notes."
        )
    needed = {each.id for lab in labs for each in course.needed_by(lab) if each not in labs}
    if absent := [course.labs[id].notebook for id in sorted(needed - theirs.keys())]:
        yield f"Not in that folder: {', '.join(absent)}. Put yours there: later labs build on them."
    if notice := outdated_notice():
        yield notice


def _open_in_jupyterlab(notebook: Path) -> None:
    if find_spec("jupyterlab") is None:
        raise InputError(
            "The notebooks are ready, but JupyterLab is not installed. Install it with\n"
            f"  {python_command()} -m pip install jupyterlab\n"
            "and run this again, or open them in an editor with that Python as the kernel."
        )
    # The kernel, and a terminal opened from JupyterLab, must be those of this installation.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    os.environ.setdefault("PYTHONSTARTUP", str(ENGINE / "live/_startup.py"))
    os.chdir(notebook.parent)  # where that terminal starts
    if not os.environ.get(COURSE_VARIABLE):
        os.environ.pop(COURSE_VARIABLE, None)  # so that each kernel follows its own folder
    from jupyterlab.labapp import LabApp

    # In a container, root is often the only user.
    arguments = [str(notebook), "--allow-root"]
    hook = "grader.base.spare_copies.around_a_save"
    arguments += [f"--ContentsManager.{when}_save_hook={hook}" for when in ("pre", "post")]
    LabApp.launch_instance(arguments)  # type: ignore[no-untyped-call]
