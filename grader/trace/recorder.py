"""Runs rewritten functions: notes the value at each point, and puts given values in at some."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from types import CodeType, FunctionType
from typing import Any

from grader.arrays import copied
from grader.base.bytecode import global_names
from grader.base.pace import work_done
from grader.trace.points import CLOSE, OPEN, START, TICK
from grader.trace.summary import MAX_NUMBERS, parts_of, summary

FIRST_TURNS = 8  # the values of a point that are compared one by one
_MAX_TURNS = 300  # the values of a point that are kept


class TooLong(BaseException):
    """The time is up. A change may well have made a loop endless."""


class Recorder:
    def __init__(
        self, given: Mapping[int, Sequence[Any]], seconds: float, watch_arguments: bool = False
    ) -> None:
        """A point in `given` takes those values, one for each time that it is reached."""
        self._given, self._watch_arguments = given, watch_arguments
        self._deadline = work_done() + seconds
        self.values: dict[int, list[Any]] = defaultdict(list)
        self.times: dict[int, list[int]] = defaultdict(list)  # the step at which each was ready
        self._steps = 0
        self.open_points: list[int] = []  # after an exception, the last is where it was raised
        self.changed_at: int | None = None  # the first point to see the arguments changed
        self.arguments: list[Any] = []
        self._before: Any = None
        self._containers: set[int] = set()  # those of the arguments, which need no copy

    @contextmanager
    def installed(
        self, functions: Sequence[FunctionType], codes: Sequence[CodeType | None]
    ) -> Iterator[None]:
        """Inside the block, each function runs its rewritten code, if it has any."""
        methods = {START: self._start, OPEN: self._open, CLOSE: self._close, TICK: self._tick}
        with ExitStack() as undo:
            for function, code in zip(functions, codes, strict=True):
                undo.enter_context(_on_copies(function))
                if code:
                    undo.callback(setattr, function, "__code__", function.__code__)
                    function.__code__ = code
                    function.__globals__.update(methods)
                    for name in methods:
                        undo.callback(function.__globals__.pop, name, None)
            yield

    def summaries(self) -> dict[int, list[Any]]:
        """For each point: how often it was reached, when, its first values, and all joined."""
        found = {}
        with suppress(MemoryError):
            for point, values in self.values.items():
                first = [summary(each) for each in values[:FIRST_TURNS]]
                count = len(self.times[point])
                is_small = first[0] and first[0].size * count <= MAX_NUMBERS
                joined = summary(values) if is_small and 1 < count <= _MAX_TURNS else None
                found[point] = [
                    count,
                    self.times[point][:FIRST_TURNS],
                    [it and [*it] for it in first],
                    joined and [*joined],
                ]
        return found

    def _start(self, variables: dict[str, Any]) -> None:
        if not self.arguments:
            self.arguments = list(variables.values())
            nested = parts_of(self.arguments)
            self._containers = {id(it) for it in nested if isinstance(it, dict)}
            self._before = self._watch_arguments and self._state_of_arguments()

    def _state_of_arguments(self) -> list[Any]:
        parts = parts_of(self.arguments)
        return [it.tobytes() if hasattr(it, "tobytes") else id(it) for it in parts]

    def _tick(self) -> None:
        """Looks at the clock every time, since a changed loop may double its work at each turn."""
        if work_done() > self._deadline:
            raise TooLong

    def _open(self, point: int) -> bool:
        self._tick()
        self.open_points.append(point)
        return point in self._given and len(self.times[point]) < len(self._given[point])

    def _close(self, point: int, value: Any) -> Any:
        while self.open_points and self.open_points.pop() != point:  # past an error that was caught
            pass
        self._steps += 1
        times = self.times[point]
        if point in self._given and len(times) < len(self._given[point]):
            value = copied(self._given[point][len(times)])
        times.append(self._steps)
        if len(times) <= _MAX_TURNS:
            is_kept_whole = id(value) in self._containers or _is_large(value)
            self.values[point].append(value if is_kept_whole else copied(value))
        if self._before and self._state_of_arguments() != self._before:
            self.changed_at, self._before = point, None
        return value


def _is_large(value: Any) -> bool:
    size = len(value) if isinstance(value, list | dict) else getattr(value, "size", 0)
    return isinstance(size, int) and size > MAX_NUMBERS


@contextmanager
def _on_copies(function: FunctionType) -> Iterator[None]:
    """So that no experiment leaves anything behind in a cache or a variable of the notebook's."""
    space, kept = function.__globals__, (function.__defaults__, vars(function))
    names = space.keys() & {*function.__code__.co_names, *global_names(function.__code__)}
    before = {name: space[name] for name in names}
    space.update(copied(before))
    function.__defaults__, function.__dict__ = copied(kept)
    try:
        yield
    finally:
        space.update(before)
        function.__defaults__, function.__dict__ = kept
