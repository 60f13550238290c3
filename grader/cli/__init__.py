"""The `attnlab` command."""

import atexit
import errno
import gc
import importlib
import os
import sys
from functools import partial
from typing import Any

import click

from grader.base.folders import COURSE_VARIABLE, STORED_KEY
from grader.base.verdicts import NO_SOLUTIONS, InputError

# Each lives in grader/cli/NAME.py and is imported only when asked for, so `check` starts fast.
_FOR_STUDENTS = ["start", "update", "progress", "check"]
_COMMANDS = [
    *_FOR_STUDENTS,
    "grade",
    "totals",
    "example",
    "release",
    "site",
    "gradescope",
    "build",
    "verify",
    "mutate",
]
_NEED_THE_LATEST_COURSE = ("grade", "release", "site", "gradescope", "verify", "mutate")


# On Windows attnlab.exe is itself on the import path. A search for a package's version would keep
# it open, and then no update could replace it.
sys.path[:] = [entry for entry in sys.path if not entry.lower().endswith(".exe")]


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def __call__(self, *details: Any, **options: Any) -> Any:
        """A shell on Windows leaves ~ to us. click would expand a quoted * there as well."""
        if sys.platform == "win32" and not details:
            options.setdefault("args", list(map(os.path.expanduser, sys.argv[1:])))
        return self.main(*details, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _FOR_STUDENTS if STORED_KEY.exists() else _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        if cmd_name not in self.list_commands(ctx):  # a hand-out lacks its code and its libraries
            raise InputError(NO_SOLUTIONS)
        if cmd_name != "start":  # Jupyter would inherit it
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the arrays are tiny
        command: click.Command = getattr(
            importlib.import_module(f"grader.cli.{cmd_name}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # --course holds for this command alone, also where a program runs several.
        ctx.call_on_close(partial(_restore_course, os.environ.get(COURSE_VARIABLE)))
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise Refusal(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except OSError as error:
            raise Refusal(_explained(error)) from error


def _restore_course(path: str | None) -> None:
    os.environ.pop(COURSE_VARIABLE, None)
    if path is not None:
        os.environ[COURSE_VARIABLE] = path


def _explained(error: OSError) -> str:
    is_replaced = error.filename2 and os.path.exists(error.filename2)  # by a draft of ours
    file = error.filename2 if is_replaced else error.filename or _unnamed(error)
    text = f"{file}: {error.strerror or error}."
    if sys.platform == "win32" and isinstance(error, PermissionError):
        text += " If it is open in another program, such as Excel, close it and run this again."
    return text


def _unnamed(error: OSError) -> str:
    """Words for the file of an error that names none, as that of a failed write does not."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return "A file"
    import tempfile

    return f"A file in the folder being written, or in {tempfile.gettempdir()}"


@click.group(cls=Commands)
@click.version_option(package_name="attnlab")
def main() -> None:
    """Build a Transformer in NumPy, with a grader that says what is wrong."""
    if click.get_current_context().invoked_subcommand == "check":
        # The run is short, and collecting garbage, at exit above all, takes a tenth of it.
        gc.disable()
        atexit.register(gc.freeze)
    if click.get_current_context().invoked_subcommand in _NEED_THE_LATEST_COURSE:
        from grader.publish.installation import refuse_if_outdated

        refuse_if_outdated()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # a student's name may not fit the terminal
