"""A saved notebook's functions, run in a process of their own."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar, get_args

from grader.base.bytecode import dump_code
from grader.base.wire import pack
from grader.course.key import KeyCase
from grader.course.model import Course, LabInfo
from grader.judge.answers import Absence, FunctionText, Parameter, Run
from grader.read.cells import Document
from grader.read.companions import EarlierLabs
from grader.read.outline import Outline
from grader.run.limits import GraderFault, Limits, NeedsLibrary, Stopped
from grader.run.outcome import Failure
from grader.run.replay import cell_id
from grader.run.workspace import State
from grader.sandbox.channel import Channel
from grader.sandbox.child import STEPWISE
from grader.sandbox.launcher import Launcher
from grader.sandbox.service import Service
from grader.saved.compiling import compiled, needs_history, unused_imports
from grader.saved.places import CellFailure, Places

T = TypeVar("T")

_SAMPLING_TIME = 3  # times the limit: a random function is measured on hundreds of draws
_HURRIED_TIME = 0.1  # times the limit, for a first try and for a notebook that keeps hanging
# After this many statements have hung or crashed: hurry; run only plain ones; give up.
_HURRY, _ONLY_PLAIN, _GIVE_UP = 2, 20, 40
_COMMANDS = re.compile(r"(?:(?:!|%pip |#).*\n|\n)*")


@dataclass
class Submission:
    """All that is run for one notebook, and what running it has taught us so far."""

    lab: LabInfo
    document: Document
    outline: Outline
    earlier: EarlierLabs
    files: dict[str, bytes]
    libraries: set[str] = field(default_factory=set)  # those that its process must have loaded
    dropped: dict[str, tuple[str, Stopped]] = field(default_factory=dict)  # with cell and cause
    stops: int = 0
    is_stepwise: bool = False  # IPython runs every cell, and says which statement is next


class SavedAnswers:
    """One run of all cells. Those in `forced` go on past what the sandbox cannot do."""

    def __init__(
        self, submission: Submission, course: Course, launcher: Launcher, forced: Collection[str]
    ) -> None:
        self._submission, self._course, self._launcher = submission, course, launcher
        self.forced = frozenset(forced)
        launcher.ready()
        self.has_our_python = launcher.isolation != "wasm"
        self.has_narrow_integers = launcher.isolation == "wasm"
        self._channel: Channel | None = None
        self._sees_values = False
        self._reach: dict[str, set[str]] = {}
        self._states: dict[str, State] = {}
        self._failures: dict[str, CellFailure] = {}
        self._obstacles: dict[str, str] = {}

    def close(self) -> None:
        if self._channel:
            self._channel.close()

    @property
    def obstacles(self) -> dict[str, str]:
        """By cell, what the sandbox could not do there and a kernel might."""
        if not self._states:
            self._load()
        dropped = self._submission.dropped.values()
        return {cell: f"it {stopped}" for cell, stopped in dropped} | self._obstacles

    @property
    def cell_failures(self) -> list[Failure]:
        return [each.failure for each in self._failures.values()]

    def worth_forcing(self) -> list[str]:
        """The cells with an obstacle, but for those that hold only shell commands."""
        sources = _code_of(self._submission.document) if self.obstacles else []
        idle = {cell_id(source) for source in sources if _COMMANDS.fullmatch(f"{source}\n")}
        return [cell for cell in self.obstacles if cell not in idle]

    def state(self, name: str) -> State:
        if not self._states:
            self._load()
        return self._states[name]

    def run(
        self, name: str, cases: Sequence[KeyCase], replaced: Collection[str], widened: bool = False
    ) -> Run:
        def read(content: Any) -> Run:
            outcomes = [bytes(memoryview(each)) for each, _ in zip(content[0], cases, strict=True)]
            return Run(outcomes, [str(each)[:80] for each in content[1][:10]])

        self._keep_apart(sees_values=False)
        limits = self._launcher.limits
        if any(case.measure for case in cases):
            limits = replace(limits, seconds=limits.seconds * _SAMPLING_TIME)
        requests = [case.request for case in cases]
        command = ["run", name, requests, list(replaced), limits.printed_characters, widened]
        try:
            run = self._ask(command, read, limits)
        except Stopped as stopped:
            if not stopped.is_crash:
                raise
            # Another task, or the machine, may have been to blame. A repeated crash is this one's.
            run = self._ask(command, read, limits)
        # A search of the bytes is quick, and a false alarm only costs a new process.
        if any(b"MemoryError" in each or b"OSError" in each for each in run.outcomes):
            self.close()  # what it still holds must not cost the next task
        return run

    def reach(self, name: str) -> set[str]:
        if name not in self._reach:
            try:
                self._reach[name] = self._ask(["reach", name], lambda names: set(map(str, names)))
            except Stopped:
                self._reach[name] = set()
        return self._reach[name]

    def signature(self, name: str) -> list[Parameter]:
        return self._ask(
            ["signature", name],
            lambda listed: [
                Parameter(str(it)[:40], bool(required), bool(by_keyword), str(default)[:40])
                for it, required, by_keyword, default in listed[:30]
            ],
        )

    def definitions(self, name: str) -> list[FunctionText | None]:
        def read(listed: Any) -> list[FunctionText | None]:
            return [
                self.places.definition(str(own), str(file), int(at)) for file, at, own in listed
            ]

        return self._ask(["definitions", name], read)

    def trace(self, name: str, given: Mapping[int, Any], *details: Any) -> Any:
        if given:
            self._keep_apart(sees_values=True)
        limits = self._launcher.limits
        hurried = replace(limits, seconds=limits.seconds * _HURRIED_TIME)
        return self._ask(["trace", name, given, *details], lambda fields: fields, hurried)

    def _keep_apart(self, sees_values: bool) -> None:
        """No process both computes a score and is shown a right answer's values."""
        if sees_values != self._sees_values:
            self.close()
            self._sees_values = sees_values

    @cached_property
    def places(self) -> Places:
        submission = self._submission
        stopped = dict(submission.dropped.values())
        return Places(submission.document, submission.outline, self._failures, stopped)

    def absence(self, name: str) -> Absence:
        return self.places.absence(name, self.state(name))

    def remark(self, name: str) -> str:
        return self.places.remark(name)

    def locate(self, failure: Failure) -> tuple[str, str] | None:
        return self.places.locate(failure)

    def why_undefined(self, name: str) -> str:
        return self.places.why_undefined(name)

    def _ask(self, command: list[Any], read: Callable[[Any], T], limits: Limits | None = None) -> T:
        """About the function that `command` names, for which only earlier ones may stand in."""
        while True:
            if not (self._channel and self._channel.is_open):
                self._load()
            try:
                served = self._course.before(command[1])
                return self._request(command, served, read, limits or self._launcher.limits)
            except NeedsLibrary as needed:
                self._add_library(str(needed))

    def _request(
        self, command: list[Any], served: Collection[str], read: Callable[[Any], T], limits: Limits
    ) -> T:
        def read_all(content: Any) -> T:
            result, obstacles = content
            self._obstacles |= {str(cell): str(why)[:200] for cell, why in obstacles.items()}
            return read(result)

        assert self._channel
        with Service(self._course.reference, served, limits, self._launcher) as service:
            return self._channel.request(command, service, read_all, limits)

    def _add_library(self, library: str) -> None:
        submission = self._submission
        if library == STEPWISE and not submission.is_stepwise:
            submission.is_stepwise = True
        elif library in (STEPWISE, *submission.libraries):
            raise Stopped("error", f"could not use {library} in the sandbox.")
        else:
            submission.libraries.add(library)
        submission.libraries.add("IPython")

    def _load(self) -> None:
        """Runs the cells. A statement that hangs or crashes is dropped, and all is run again."""
        submission, lab = self._submission, self._submission.lab
        functions = self._course.through(lab.id)
        earlier = functions[: -len(self._course.functions_of(lab.id))]
        while True:
            command, limits = self._load_command(), self._launcher.limits
            if not submission.is_stepwise or submission.stops >= _HURRY:
                limits = replace(limits, seconds=limits.seconds * _HURRIED_TIME)
            libraries = tuple(sorted(submission.libraries))
            self._channel = Channel(self._launcher, libraries, submission.files)
            try:
                try:
                    return self._request(command, earlier, self._read_load, limits)
                except NeedsLibrary as needed:
                    self._add_library(str(needed))
            except Stopped as stopped:
                if submission.stops > _GIVE_UP:
                    raise GraderFault(f"an empty notebook {stopped}") from stopped
                if submission.is_stepwise:
                    statement, cell = self._channel.running
                    submission.dropped[statement] = cell, stopped
                    submission.stops += 1
                else:  # plain Python does not say where it was
                    self._add_library(STEPWISE)

    def _load_command(self) -> list[Any]:
        """Each lab's cells go compiled, or as text where IPython has to run them."""
        submission, course = self._submission, self._course
        earlier = [lab for lab in course.labs.values() if lab.id < submission.lab.id]
        labs = [lab.id for lab in earlier if not lab.optional]
        documents = [*map(submission.earlier.notebooks.get, labs), submission.document]
        by_lab = [_code_of(it) if submission.stops < _GIVE_UP else [] for it in documents]
        cells = {source: compiled(source) for sources in by_lab for source in sources}
        submission.is_stepwise |= needs_history(cells)
        plain = {
            source: cell.code if self.has_our_python else dump_code(source, cell_id(source), False)
            for source, cell in cells.items()
            if cell.code and not (self.forced and cell_id(source) in self.forced)
            if not submission.is_stepwise
        }
        if len(plain) < len(cells):
            submission.libraries.add("IPython")
        # It would ask, at the cost of a restart. In WebAssembly every process has an imitation.
        if self.has_our_python and any(cell.plots for cell in cells.values()):
            submission.libraries |= {"IPython", "matplotlib"}
        notebooks = [
            [names, [plain.get(source, source) for source in sources]]
            for names, sources in zip([*map(course.functions_of, labs), []], by_lab, strict=True)
        ]
        return [
            "load",
            notebooks,
            _signatures(course, submission.lab.id),
            submission.earlier.from_reference,
            list(self.forced),
            [] if submission.files else unused_imports(cells, course.functions),
            list(submission.dropped),
            submission.stops >= _ONLY_PLAIN,
        ]

    def _read_load(self, content: Any) -> None:
        states, failures = content
        self._failures |= {
            str(cell): CellFailure(int(line), Failure.read(failure))
            for cell, (line, failure) in failures.items()
        }
        functions = self._course.through(self._submission.lab.id)
        self._states = {name: _STATES[states[name]] for name in functions}


_STATES: dict[str, State] = {state: state for state in get_args(State)}


def _code_of(document: Document | None) -> list[str]:
    return [cell.code for cell in document.cells if cell.kind == "code"] if document else []


@lru_cache(64)
def _signatures(course: Course, lab: str) -> bytes:
    return pack({name: list(course.contracts[name]) for name in course.through(lab)})
