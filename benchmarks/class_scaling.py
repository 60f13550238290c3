"""How the time and memory of `attnlab grade` grow with the class, and with stored plots."""

import tempfile
from pathlib import Path

import click

from benchmarks.classes import Class
from benchmarks.measuring import print_machine, print_table


@click.command(help=__doc__)
@click.option(
    "--students", "sizes", multiple=True, default=[10, 500, 5000], show_default=True, type=int
)
@click.option(
    "--with-plots", default=500, show_default=True, help="The size of the class with stored plots."
)
@click.option("--wasm", is_flag=True, help="Isolate in WebAssembly, as is done off Linux.")
def main(sizes: tuple[int, ...], with_plots: int, wasm: bool) -> None:
    print_machine()
    options = ["--wasm"] * wasm
    _row(1, False, options)  # fills the disk and bytecode caches
    classes = [*((size, False) for size in sizes), *[(with_plots, True)] * bool(with_plots)]
    print_table(
        "`attnlab grade` on lab 01, whole command. Memory is the peak of all its processes "
        "together (proportional set size), sampled ten times a second while it is timed.",
        ["Notebooks", "kB each", "Seconds", "Notebooks a second", "Peak MB"],
        (_row(*each, options) for each in classes),
    )


def _row(size: int, has_plots: bool, options: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        group = Class(Path(scratch), "01", size)
        if has_plots:
            group.store_outputs()
        graded = group.grade(*options, watch_memory=True)
        return [
            f"{size:,}, with stored plots" if has_plots else f"{size:,}",
            f"{group.kilobytes_each():.0f}",
            f"{graded.seconds:.1f}",
            f"{size / graded.seconds:.1f}",
            f"{graded.peak_megabytes:.0f}",
        ]


if __name__ == "__main__":
    main()
