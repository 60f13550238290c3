"""Running a saved notebook inside the student's kernel, out of sight."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from grader.live.kernel import running_shell
from grader.live.timing import time_limit
from grader.read.cells import Document
from grader.run.calls import quietly
from grader.run.limits import Limits, Stopped
from grader.run.reach import Namespace
from grader.run.replay import Replay

_ADVICE = "Delete it, or move its work into a function under `@demo`."


def rerun(
    document: Document, earlier: Mapping[str, Any], files: Mapping[str, bytes], limits: Limits
) -> tuple[Namespace, dict[int | None, Stopped]]:
    """What its cells define, with the `earlier` functions. And by number, the cells stopped."""
    from grader.live.sheltering import sheltered  # slow to import, and the first labs do without

    module, replay, stopped = ModuleType("__main__"), Replay(), {}
    replay.earlier = dict(earlier)
    with sheltered(module, files), replay.cheap_course_calls():
        for cell in (cell for cell in document.cells if cell.kind == "code"):
            try:
                with time_limit(limits, _ADVICE):
                    _run(cell.code, module)
            except Stopped as cause:
                stopped[cell.number] = cause
    vars(module).update(replay.earlier | vars(module))
    return vars(module), stopped


def _run(source: str, module: ModuleType) -> None:
    with quietly(sys.maxsize), suppress(Exception, SystemExit):
        if (shell := running_shell()) is None:
            exec(source, vars(module))
        elif isinstance(
            error := shell.run_cell(source, silent=True).error_in_exec, KeyboardInterrupt
        ):
            raise error
