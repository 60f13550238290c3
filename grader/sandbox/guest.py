"""The student's process inside Pyodide. guest.mjs calls these two functions."""

import gc
import os
import random
import sys
from collections.abc import Callable, Collection
from typing import Any, NoReturn

import numpy as np

from grader.run.limits import OUT_OF_DISK, OUT_OF_MEMORY, Limits
from grader.sandbox import no_plots
from grader.sandbox.child import prepare, rehearse, serve, take_standard_streams
from grader.sandbox.watchdog import overfull

# Notebooks often import these, which is slow where it cannot be done once for all.
_COMMON = "import fractions, json, statistics, tempfile; from numpy import *"

_shell: Any = None


def warm_up(libraries: Collection[str]) -> None:
    """Runs once, before the snapshot is taken."""
    global _shell
    sys.dont_write_bytecode = False  # the next snapshot is quicker for it
    no_plots.install()
    exec(_COMMON, {})
    _shell = prepare(libraries)
    rehearse()
    gc.freeze()


def main(disk_mb: int, exit: Callable[[int], NoReturn]) -> None:
    def check_disk() -> None:
        """The files are in memory, where the watchdog cannot count them."""
        if overfull(os.environ["HOME"], Limits(disk_mb=disk_mb)):
            os._exit(OUT_OF_DISK)

    vars(os)["_exit"] = exit  # Pyodide's own would lose the code
    random.seed()
    np.random.seed()
    try:
        serve(*take_standard_streams(), _shell, check_disk)
    except MemoryError:  # an answer holds so much that no reply can be made
        exit(OUT_OF_MEMORY)
