"""The path that a call takes through Python code, which shows how often its loops turn."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any


def lines_run(function: Callable[..., Any], *args: Any) -> list[int]:
    """The number of each line that the call runs, in order."""
    lines, previous = list[int](), sys.gettrace()

    def note(frame: FrameType, *event: Any) -> Any:
        lines.append(frame.f_lineno)
        return note

    sys.settrace(note)
    try:
        function(*args)
    finally:
        sys.settrace(previous)
    return lines
