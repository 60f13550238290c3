"""A saved notebook's functions, run in a process of their own."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from grader.course.key import KeyCase
from grader.course.model import Course, LabInfo
from grader.judging.subject import NOT_WRITTEN, Absence, not_a_function
from grader.reading.program import Program
from grader.reading.statements import Statement
from grader.running.channel import Channel
from grader.running.launcher import Launcher
from grader.running.limits import GraderFault, Limits, Stopped
from grader.running.outcome import Failure
from grader.running.service import Service
from grader.running.workspace import Step

# After this many statements have hung or crashed, only plain ones are run; after one more, none.
_MAX_DROPPED = 3
_SAMPLING_TIME = 3  # times the limit: a random function is measured on hundreds of draws
_RETURN = re.compile(r"(^|:)[ \t]*return\b|=\s*lambda", re.MULTILINE)


def step_of(statement: Statement) -> Step:
    return Step(statement.code, list(statement.effects.binds), statement.catches_errors)


class SubmittedNotebook:
    """`programs` ends with the notebook itself. A hand-out puts earlier labs' notebooks first."""

    def __init__(
        self, programs: list[Program], lab: LabInfo, course: Course, launcher: Launcher
    ) -> None:
        self._programs, self._course, self._launcher = programs, course, launcher
        self._functions = course.through(lab.id)
        self._earlier = [name for name in self._functions if course.functions[name].lab < lab.id]
        self._needed = [program.needed_for(set(self._functions)) for program in programs]
        self._channel: Channel | None = None
        self._states: dict[str, str] = {}
        self._failures: dict[str, Failure] = {}
        self._stopped: dict[str, Stopped] = {}

    def close(self) -> None:
        if self._channel:
            self._channel.close()

    def _loaded(self) -> Channel:
        stops = 0
        while not (self._channel and self._channel.is_open):
            self._channel = Channel(self._launcher)
            steps = [[list(step_of(each)) for each in needed] for needed in self._needed]
            command = ["load", steps, self._functions, self._earlier, stops > 0]
            try:
                self._states, self._failures = self._request(
                    command, self._earlier, _read_load, self._launcher.limits
                )
            except Stopped as stopped:
                if stops:  # announcing each statement takes time, so the first try does not
                    self._drop(self._channel.steps_begun - 1, stopped, stops)
                stops += 1
        return self._channel

    def _drop(self, position: int, stopped: Stopped, stops: int) -> None:
        """Goes on without the statement that was running, as after interrupting a kernel."""
        statements = [each for needed in self._needed for each in needed]
        if not statements:
            raise GraderFault(f"an empty notebook {stopped}")
        culprit = statements[max(0, min(position, len(statements) - 1))]

        def is_kept(each: Statement) -> bool:
            is_safe = stops < _MAX_DROPPED or (each.is_plain and stops == _MAX_DROPPED)
            return is_safe and each is not culprit

        for each in statements:
            if not is_kept(each):
                self._stopped.update(dict.fromkeys(each.effects.binds, stopped))
        self._needed = [list(filter(is_kept, needed)) for needed in self._needed]

    def _request(
        self, command: list[Any], served: Collection[str], read: Any, limits: Limits
    ) -> Any:
        assert self._channel
        reference = self._course.reference
        allowed = {name for name in served if name in reference.names}
        with Service(reference.call, allowed, limits) as service:
            return self._channel.request(command, service.answer, read, limits)

    def run(self, name: str, cases: Sequence[KeyCase], replaced: Collection[str]) -> list[bytes]:
        try:
            return self._run(name, cases, replaced)
        except Stopped as stopped:
            if not stopped.is_crash:
                raise
        # Another task, or the machine, may have been to blame. A crash that repeats is this task's.
        return self._run(name, cases, replaced)

    def _run(self, name: str, cases: Sequence[KeyCase], replaced: Collection[str]) -> list[bytes]:
        def read(packed: list[bytes]) -> list[bytes]:
            return [bytes(memoryview(each)) for each, _ in zip(packed, cases, strict=True)]

        channel = self._loaded()
        parameters = {each: self._course.functions[each].parameters for each in replaced}
        limits = self._launcher.limits
        if any(case.measure for case in cases):
            limits = replace(limits, seconds=limits.seconds * _SAMPLING_TIME)
        requests = [case.request for case in cases]
        command = ["run", name, requests, parameters, limits.printed_characters]
        outcomes: list[bytes] = self._request(command, self._course.before(name), read, limits)
        # A search of the bytes is quick, and a false alarm only costs a new process.
        if any(b"MemoryError" in each or b"OSError" in each for each in outcomes):
            channel.close()  # what it still holds must not cost the next task
        return outcomes

    def _state(self, name: str) -> str:
        if not self._states:
            self._loaded()
        return self._states.get(name, "missing")

    def supplies(self, name: str) -> bool:
        return self._state(name) != "missing" or name not in self._earlier

    def absence(self, name: str) -> Absence | None:
        state, program = self._state(name), self._programs[-1]
        if state == "written":
            return None
        if state == "not-a-function":
            return not_a_function(name, *map(self._place, program.definitions(name)[-1:]))
        if syntax := program.syntax_error_around(name):
            return Absence("error", f"Its cell cannot run. {syntax[0]}", syntax[1])
        if name in self._failures:
            return Absence("error", "Its definition failed.", failure=self._failures[name])
        if stopped := self._stopped.get(name):
            return Absence(stopped.status, f"The statement that defines it {stopped}")
        if cell := program.text_cell_with(name):
            kind = "Markdown" if cell.kind == "markdown" else cell.kind
            summary = f"Your answer is in a {kind} cell (cell {cell.number}), which never runs."
            return Absence("todo", f"{summary} Make it a code cell.")
        if state == "missing":
            return Absence("todo", f"The notebook does not define `{name}`. Keep that exact name.")
        definitions = program.definitions(name)
        written = [each for each in definitions[:-1] if _RETURN.search(each.text)]
        if written and written[-1].text != definitions[-1].text:
            first, stub = self._place(written[-1]), self._place(definitions[-1])
            summary = f"A stub lower down ({stub}) overrides your answer ({first})."
            return Absence("todo", f"{summary} Delete the stub.")
        return NOT_WRITTEN

    def _place(self, statement: Statement) -> str:
        found = self._programs[-1].locate(statement.file, statement.line)
        assert found
        return found[0]

    def reach(self, name: str) -> set[str]:
        found = {name}
        for program in reversed(self._programs):
            found |= program.reach(found)
        return found - {name}

    def locate(self, failure: Failure) -> tuple[str, str] | None:
        return self._programs[-1].locate(failure.file, failure.line)

    def why_undefined(self, name: str) -> Failure | str | None:
        if syntax := name and self._programs[-1].syntax_error_around(name):
            return f"The cell that defines `{name}` cannot run. {syntax[0]}"
        if stopped := self._stopped.get(name):
            return f"The statement that defines `{name}` {stopped}"
        return self._failures.get(name)


def _read_load(content: Any) -> tuple[dict[str, str], dict[str, Failure]]:
    states, failures = content
    read = {str(name): Failure.read(failure) for name, failure in failures.items()}
    return {str(name): str(state) for name, state in states.items()}, read
