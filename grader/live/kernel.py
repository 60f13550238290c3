"""The functions of a running notebook, judged where they are."""

import ast
import linecache
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from grader.base.browser import IN_BROWSER
from grader.course.key import KeyCase
from grader.course.model import Course
from grader.diagnose.explain import not_numpy
from grader.judge.answers import (
    NOT_WRITTEN,
    Absence,
    FunctionText,
    Parameter,
    Run,
    missing_function,
)
from grader.live.timing import time_limit
from grader.read.syntax import explain_syntax_error
from grader.run.libraries import other_library
from grader.run.outcome import Failure
from grader.run.reach import Namespace
from grader.run.widening import HAS_NARROW_INTEGERS
from grader.run.workspace import Workspace

_IMPORT = re.compile(r"^[ \t]*((?:import|from)\s+(\w+).*)", re.MULTILINE)


class KernelAnswers:
    has_our_python = True
    has_narrow_integers = HAS_NARROW_INTEGERS

    def __init__(
        self,
        namespace: Namespace,
        course: Course,
        chosen: Mapping[str, Any] | None = None,
        is_timed: bool = IN_BROWSER,
    ) -> None:
        """`chosen` holds functions that were passed in by hand, which win over the namespace's.

        If it `is_timed`, an endless loop gets a verdict, and does not wait for the stop button.
        """
        self._limits = course.settings.limits if is_timed else None
        self.workspace = Workspace(namespace, course.contracts, course.reference.call, chosen)
        self._history: Sequence[str] = namespace.get("_ih", ())  # IPython's list of cells run
        self.state, self.reach = self.workspace.state, self.workspace.reach

    def run(
        self, name: str, cases: Sequence[KeyCase], replaced: Collection[str], widened: bool = False
    ) -> Run:
        requests = [case.request for case in cases]
        with self._running():
            return Run(*self.workspace.run(name, requests, replaced, widened=widened))

    @contextmanager
    def _running(self) -> Iterator[None]:
        timed = self._limits and time_limit(self._limits, "Look for a loop that never ends.")
        with nothing_displayed(), timed or nullcontext():
            yield

    def signature(self, name: str) -> list[Parameter]:
        return [Parameter(*each) for each in self.workspace.signature(name)]

    def absence(self, name: str) -> Absence:
        state = self.state(name)
        if state in ("missing", "stub") and (reason := self._not_run(name)):
            return Absence("error", f"The cell that defines it {reason}")
        return NOT_WRITTEN if state == "stub" else missing_function(name, state)

    def remark(self, name: str) -> str:
        code = getattr(self.workspace.function(name), "__code__", None)
        if code and not {"breakpoint", "set_trace"}.isdisjoint(code.co_names):
            return f"A check does not stop at breakpoints; `debug({name})` does."
        reason = self._not_run(name)
        return reason and f"An older definition was checked, since the cell with the last {reason}"

    def _not_run(self, name: str) -> str:
        """Completes "The cell ...", if the last one run to define `name` did not get there."""
        header = re.compile(rf"^def {re.escape(name)}\b", re.MULTILINE)
        source = next(filter(header.search, reversed(self._history)), None)
        if source is None:
            return ""
        try:
            ast.parse(source)
        except SyntaxError as error:
            problem = explain_syntax_error(type(error).__name__, error.msg, error.text or "")
            return f"cannot run. {problem} (line {error.lineno})"
        code = getattr(self.workspace.function(name), "__code__", None)
        in_force = "".join(linecache.getlines(code.co_filename)) if code else ""
        is_older = header.search(in_force) and in_force.strip() != source.strip()
        return "stopped before it was defined. Mend its error and run it again." if is_older else ""

    def locate(self, failure: Failure) -> tuple[str, str] | None:
        if not (text := linecache.getline(failure.file, failure.line).strip()):
            return None
        number = self._cell_number(failure.file)
        return f"cell In[{number}], line {failure.line}" if number else f"line {failure.line}", text

    def _cell_number(self, file: str) -> int | None:
        source = "".join(linecache.getlines(file)).strip()
        numbers = [at for at, cell in enumerate(self._history) if cell.strip() == source]
        return numbers[-1] if numbers else None

    def definitions(self, name: str) -> list[FunctionText | None]:
        return [
            FunctionText(
                own, file, "".join(linecache.getlines(file)), line, self._cell_number(file)
            )
            for file, line, own in self.workspace.definitions(name)
        ]

    def trace(self, name: str, given: Mapping[int, Any], *details: Any) -> Any:
        with self._running():
            return self.workspace.trace(name, given, *details)

    def why_undefined(self, name: str) -> str:
        """A library that is not installed leaves its name undefined. The history names it."""
        for line, module in _IMPORT.findall("\n".join(self._history)):
            if name in re.findall(r"\w+", line) and (library := other_library(module)):
                return not_numpy(library)
        reason = self._not_run(name) if name else ""
        return reason and f"The cell that defines `{name}` {reason}"


def in_colab() -> bool:
    return "google.colab" in sys.modules


def running_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


@contextmanager
def nothing_displayed() -> Iterator[None]:
    """Figures and other rich output are neither rendered nor shown."""
    if (shell := running_shell()) is None:
        yield
        return
    formatter = shell.display_formatter
    formatter.format = lambda *args, **kwargs: ({}, {})
    try:
        yield
    finally:
        vars(formatter).pop("format", None)
