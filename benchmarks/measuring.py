"""Timing commands and training steps, watching memory, and printing the figures as Markdown."""

import os
import platform
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import psutil

CORES = os.cpu_count() or 1
STEPS_IN_A_TURN = 30

_WARM_UP_STEPS = 10  # of each turn: the other library's idle threads spin for a while
_SAMPLE_SECONDS = 0.1


class Command(NamedTuple):
    words: Sequence[object]
    folder: Path
    exit_codes: Sequence[int] = (0,)
    environment: Mapping[str, str] = {}


class Run(NamedTuple):
    seconds: float
    output: str
    peak_megabytes: float


def run(*commands: Command, watch_memory: bool = False) -> Run:
    """Runs the commands side by side, with this Python's programs first on the path."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    environment = {**os.environ, "PATH": path, "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        start, peak = time.perf_counter(), 0
        processes = [
            subprocess.Popen(
                list(map(str, command.words)),
                cwd=command.folder,
                env={**environment, **command.environment},
                stdout=log,
                stderr=log,
            )
            for command in commands
        ]
        while watch_memory and any(process.poll() is None for process in processes):
            peak = max(peak, _memory_of_descendants())
            time.sleep(_SAMPLE_SECONDS)
        codes = [process.wait() for process in processes]
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    for command, code in zip(commands, codes, strict=True):
        if code not in command.exit_codes:
            typed = " ".join(map(str, command.words))
            raise click.ClickException(f"`{typed}` exited with {code}:\n{output[-3000:]}")
    return Run(seconds, output, peak / 1e6)


def _memory_of_descendants() -> int:
    """Proportional set size, so that a page which forked processes share counts once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total


def median_seconds(command: Command, repeats: int) -> float:
    return statistics.median(run(command).seconds for _ in range(repeats))


def time_steps(
    contenders: Sequence[tuple[Iterator[float], Callable[[], AbstractContextManager[Any]]]],
    turns: int,
    cpu_time: bool,
) -> list[str]:
    """The median time of a training step of each contender. They take turns.

    A contender is its losses, each of which takes a step to get, and a context to take them in.
    """
    clock = time.process_time if cpu_time else time.perf_counter
    seconds, losses = ([list[float]() for _ in contenders] for _ in range(2))
    for _ in range(turns):
        for (steps, form), its_seconds, its_losses in zip(contenders, seconds, losses, strict=True):
            with form():
                for number in range(STEPS_IN_A_TURN):
                    start = clock()
                    its_losses.append(next(steps))
                    if number >= _WARM_UP_STEPS:
                        its_seconds.append(clock() - start)
    for others in losses[1:]:
        np.testing.assert_allclose(others[:5], losses[0][:5], rtol=1e-3)  # the work is the same
    return [f"{statistics.median(each) * 1000:.1f} ms" for each in seconds]


def print_machine(*packages: str) -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", *packages))
    click.echo(
        f"{next(models, platform.machine())}, {CORES} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}, {versions}."
    )


def print_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as soon as it has been measured."""
    click.echo(f"\n{caption}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        click.echo(f"| {' | '.join(map(str, row))} |")
