import os
from pathlib import Path
from typing import Any

import click

from grader.classroom.output import Output
from grader.classroom.request import Request
from grader.classroom.workflow import Workflow
from grader.cli.options import course_option, refuse_if_forgotten
from grader.sandbox.launcher import Isolation

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

no_sandbox_option = click.option(
    "--no-sandbox",
    is_flag=True,
    help="Run student code without isolation. It can then read and change all that you can.",
)
wasm_option = click.option(
    "--wasm", is_flag=True, help="Isolate in WebAssembly, even where Linux's sandbox can be had."
)


def chosen_isolation(no_sandbox: bool, wasm: bool) -> Isolation:
    if no_sandbox and wasm:
        raise click.UsageError("Give --wasm or --no-sandbox, not both.")
    return "none" if no_sandbox else "wasm" if wasm else "safe"


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@click.command()
@click.argument("submissions", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results. Later runs add to them.",
)
@click.option("--lab", help="Grade all as this lab. By default each file's lab is recognised.")
@click.option("--seed", type=click.IntRange(0), help="By default the last run's, or a fresh one.")
@click.option("--jobs", default=processors, type=click.IntRange(1, 256), help="Processes to use.")
@click.option(
    "--overrides",
    type=_FILE,
    multiple=True,
    help="CSV: manual scores and comments. May be repeated.",
)
@click.option(
    "--gradebook", type=_FILE, help="CSV from Canvas or Moodle, to fill in as upload.csv."
)
@click.option("--assignment", help="The gradebook's column, if it is not clear which.")
@click.option("--encoding", default="utf-8", help="The gradebook's, if it is not UTF-8.")
@click.option("--groups", type=_FILE, help="CSV: who shares a grade with whom.")
@click.option("--roster", type=_FILE, help="CSV from GitHub Classroom: whose each account is.")
@click.option(
    "--attempts",
    type=click.Choice(["latest", "best"], case_sensitive=False),
    help="Which of a student's files counts. By default as in the last run, or else the latest.",
)
@click.option("--student", metavar="NAME", help="All of SUBMISSIONS is this student's.")
@click.option(
    "--students-in",
    metavar="FOLDER",
    multiple=True,
    help="This folder among the submissions holds students. May be repeated, and hold a *.",
)
@click.option(
    "--forget",
    metavar="NAME",
    multiple=True,
    help="Remove this student's earlier results, of --lab if given. May be repeated.",
)
@wasm_option
@no_sandbox_option
@course_option(is_passed_on=True)
def grade(no_sandbox: bool, wasm: bool, **options: Any) -> None:
    """Grade a folder or zip of notebooks. Exits 0 once every submission has a row.

    Without SUBMISSIONS, the options are applied to the results that are already in --out.
    """
    if not Output(options["out"]).recorded().get("course"):
        refuse_if_forgotten()
    run(Request(isolation=chosen_isolation(no_sandbox, wasm), **options))


def run(request: Request) -> None:
    try:
        click.echo(Workflow(request).grade())
    except KeyboardInterrupt:
        click.echo("\nStopped before the reports were updated. Run it again to resume.", err=True)
        click.get_current_context().exit(130)
