import os
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import click

from grader.course.installed import load_course
from grader.results import InputError
from grader.shipping.files import write_new
from grader.shipping.notebooks import available_labs, stub_notebook


@click.command()
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option("--no-open", is_flag=True, help="Only write the notebooks.")
def start(folder: Path | None, no_open: bool) -> None:
    """Put the labs in DIR and open the first in JupyterLab. Never overwrites work.

    DIR is by default the current folder if it holds a lab, and otherwise my-labs.
    """
    course = load_course()
    labs = available_labs(course)
    if folder is None:
        is_here = any(Path(lab.notebook).exists() for lab in course.labs.values())
        folder = Path("." if is_here else "my-labs")
    missing = [lab for lab in labs if not os.path.lexists(folder / lab.notebook)]
    write_new(folder, {lab.notebook: stub_notebook(course, lab) for lab in missing})
    click.echo(f"Your labs are in {folder.resolve()}")
    for lab in labs:
        click.echo(f"  {'added' if lab in missing else 'kept '}  {lab.notebook}")
    if not no_open:
        _open_in_jupyterlab(folder.resolve() / labs[0].notebook)


def _open_in_jupyterlab(notebook: Path) -> None:
    if find_spec("jupyterlab") is None:
        raise InputError(
            "The notebooks are ready, but JupyterLab is not installed. Install it with\n"
            f'  "{sys.executable}" -m pip install jupyterlab\n'
            "and run this again, or open them in an editor with that Python as the kernel."
        )
    # The kernel, and a terminal opened from JupyterLab, must be those of this installation.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    os.chdir(notebook.parent)  # where that terminal starts
    from jupyterlab.labapp import LabApp

    # In a container, root is often the only user.
    arguments = [str(notebook), "--allow-root"]
    LabApp.launch_instance(arguments)  # type: ignore[no-untyped-call]
