from pathlib import Path

import click

from grader.base.folders import course_file
from grader.classroom.example import make_class
from grader.classroom.request import Request
from grader.cli.grade import chosen_isolation, no_sandbox_option, processors, run, wasm_option
from grader.cli.options import course_option


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--students", default=30, show_default=True, type=click.IntRange(1, 100_000))
@click.option("--lab", default="01", show_default=True)
@click.option("--seed", default=0, show_default=True, help="Decides who makes which mistake.")
@click.option("--no-grade", is_flag=True, help="Only write the notebooks.")
@wasm_option
@no_sandbox_option
@course_option()
def example(
    folder: Path, students: int, lab: str, seed: int, no_grade: bool, no_sandbox: bool, wasm: bool
) -> None:
    """Generate a made-up class in DIR/submissions, and grade it into DIR/results."""
    kind = chosen_isolation(no_sandbox, wasm)
    submissions, out = folder / "submissions", folder / "results"
    make_class(submissions, students, lab, seed)
    click.echo(f"Wrote a made-up class of {students} to {submissions}.")
    if not no_grade:
        option = " --no-sandbox" * no_sandbox + " --wasm" * wasm
        option += f' --course "{course_file()}"' if course_file() else ""
        click.echo(f'Running: attnlab grade "{submissions}" --out "{out}"{option}')
        run(Request(submissions, out, processors(), isolation=kind, course_file=course_file()))
