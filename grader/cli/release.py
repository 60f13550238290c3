from pathlib import Path

import click

from grader.cli.publishing import publish, publishing_options


@click.command()
@publishing_options
def release(folder: Path, labs: tuple[str, ...], solutions_through: str | None) -> None:
    """Write a hand-out for students to a new or empty folder, and say what it gives away."""
    from grader.publish.handout import handout_files  # takes seconds to import

    files, given_away = publish(handout_files, folder, labs, solutions_through)
    click.echo("\n".join(f"Wrote {folder / name}" for name in files))
    click.echo(f"Give students the whole folder. {given_away}")
