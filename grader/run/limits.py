"""What one notebook's process may use, and the ways it can be stopped."""

from dataclasses import dataclass

from grader.base.verdicts import Status
from grader.run.calls import MAX_PRINTED_CHARACTERS

# The exit codes of a student's process that gives up, or whose WebAssembly runtime does.
OUT_OF_MEMORY, OUT_OF_DISK, CRASHED, OUT_OF_STACK = 12, 28, 134, 139
TOO_DEEP = "recursed deeper than its process can."


@dataclass(frozen=True)
class Limits:
    seconds: float = 10  # for each task: processor time plus time asleep, never time in a queue
    memory_mb: int = 512  # on top of Python and NumPy themselves
    disk_mb: int = 64
    printed_characters: int = MAX_PRINTED_CHARACTERS  # for each task


class Stopped(Exception):
    """The student's process ended, or had to be ended. The text completes "Your code ..."."""

    def __init__(self, status: Status, reason: str, is_crash: bool = False) -> None:
        super().__init__(reason)
        self.status = status
        self.is_crash = is_crash


class GraderFault(Exception):
    """Something went wrong that is not the student's doing."""


class NeedsLibrary(Exception):
    """The notebook needs this library, which its process was started without."""
