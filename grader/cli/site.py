from pathlib import Path

import click

from grader.cli.publishing import publish, publishing_options
from grader.publish.installation import python_command, quoted


@click.command()
@publishing_options
def site(folder: Path, labs: tuple[str, ...], solutions_through: str | None) -> None:
    """Write a web site that runs the labs in a browser, and say what it gives away."""
    from grader.site.building import site_files  # takes seconds to import

    files, given_away = publish(site_files, folder, labs, solutions_through)
    click.echo(f"Wrote {folder}: {len(files)} files, {sum(map(len, files.values())) / 1e6:.0f} MB.")
    click.echo("To try it, run this and open http://localhost:8000:")
    click.echo(f"  {python_command()} -m http.server --bind 127.0.0.1 -d {quoted(str(folder))}")
    click.echo(f"Put the whole folder on any web server that uses https. {given_away}")
