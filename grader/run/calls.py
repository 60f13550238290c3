"""Calling a function on packed cases. The reference and every answer go through here."""

import dis
import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import CodeType
from typing import Any

import numpy as np

from grader.authoring import BrokenRule
from grader.base.wire import Opaque, pack, unpack
from grader.run.libraries import is_own

MAX_PRINTED_CHARACTERS = 10_000_000

_MAX_OUTCOME_BYTES = 2 * 2**20


class OutputFlood(BaseException):
    pass


class Tail(io.TextIOBase):
    """Keeps the end of what is printed, and stops a flood."""

    def __init__(self, limit: int) -> None:
        self.text = ""
        self._limit = limit
        self._total = 0

    def write(self, text: str) -> int:
        self._total += len(text)
        if self._total > self._limit:
            raise OutputFlood(f"{self._limit:,}")
        self.text = self.text[-300:] + text[-300:]
        return len(text)


@contextmanager
def quietly(max_printed: int = MAX_PRINTED_CHARACTERS) -> Iterator[Tail]:
    streams, tail = (sys.stdout, sys.stderr), Tail(max_printed)
    # A debugger's prompt could not be seen, so it must not start.
    pdb: Any = sys.modules.get("pdb", tail)
    debuggers = sys.breakpointhook, getattr(pdb, "set_trace", None)
    sys.stdout = sys.stderr = tail
    sys.breakpointhook = pdb.set_trace = lambda *args, **kwargs: None
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"), closing_figures():
            warnings.simplefilter("ignore")
            yield tail
    finally:
        sys.stdout, sys.stderr = streams
        sys.breakpointhook, pdb.set_trace = debuggers


def call_each(
    function: Callable[..., Any],
    requests: Iterable[bytes],
    parts: Iterable[Any] = (),
    max_printed: int = MAX_PRINTED_CHARACTERS,
) -> list[bytes]:
    """One packed Outcome for each request. `parts` are the course's functions taught before it."""
    with quietly(max_printed) as tail:
        return [call(function, unpack(request), parts, tail) for request in requests]


@contextmanager
def closing_figures() -> Iterator[None]:
    """A plot inside an answer would otherwise open one for each call."""

    def figures() -> set[int]:
        pyplot = sys.modules.get("matplotlib.pyplot")
        return set(pyplot.get_fignums()) if pyplot else set()

    before = figures()
    try:
        yield
    finally:
        for number in figures() - before:
            sys.modules["matplotlib.pyplot"].close(number)


def call(function: Callable[..., Any], request: Any, parts: Iterable[Any], tail: Tail) -> bytes:
    probe, args = request
    before = _snapshot(args)
    tail.text = ""
    try:
        value = probe(function, *args) if probe else function(*args)
        after = _snapshot(args)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return pack([None, describe_failure(error, parts), [], tail.text])
    changed = [position for position, was in enumerate(before) if after[position] != was]
    try:
        if len(outcome := pack([value, None, changed, tail.text])) <= _MAX_OUTCOME_BYTES:
            return outcome
        what = "something far too large"
    except (ValueError, TypeError, OverflowError, RecursionError):
        what = "something that is not made of plain numbers"
    return pack([Opaque(what), None, changed, tail.text])


def _snapshot(value: Any) -> Any:
    """Compares equal to a later one unless `value` has been changed."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, dict):
        return {key: _snapshot(part) for key, part in value.items()}
    return list(map(_snapshot, value)) if isinstance(value, (list, tuple)) else value


def exception_name(error: BaseException) -> str:
    """NumPy raises private subclasses, such as _ArrayMemoryError."""
    return next(cls.__name__ for cls in type(error).__mro__ if not cls.__name__.startswith("_"))


def describe_failure(error: BaseException, parts: Iterable[Any] = ()) -> list[Any]:
    """The fields of a Failure. An error inside one of the `parts` gets the calling line."""
    file, line, function = "", 0, ""
    checked_apart = {getattr(inspect.unwrap(each), "__code__", None) for each in parts}
    for frame, number in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        if file and code in checked_apart:
            break
        # A stand-in borrows the student's function, and marks its code by having no file.
        if code.co_filename and is_own(frame.f_globals.get("__name__")):
            file, line, function = code.co_filename, number, code.co_name
    if isinstance(error, SyntaxError) and not file:
        return [
            exception_name(error),
            error.msg or "",
            error.filename or "",
            error.lineno or 1,
            "",
            "",
        ]
    if isinstance(error, BrokenRule):
        return [BrokenRule.__name__, str(error), file, line or 0, function, error.id]
    name = error.name if isinstance(error, NameError | ModuleNotFoundError) else ""
    text = ""
    with suppress(Exception):  # the student's own __str__ may raise
        text = str(error)[:400]
    return [exception_name(error), text, file, line or 0, function, name or ""]


def is_stub(function: Any) -> bool:
    """Whether the body is only `pass`, `...`, `return None` or `raise NotImplementedError`."""
    code = getattr(function, "__code__", None)
    if not isinstance(code, CodeType) or code.co_names not in ((), ("NotImplementedError",)):
        return False
    steps = [step.opname for step in dis.get_instructions(code)]
    if code.co_names:
        return not any("FAST" in step for step in steps)
    # Compiled by this very Python, since each version has instructions of its own.
    return _instructions(code) in _EMPTY_BODIES


def _instructions(code: CodeType) -> list[tuple[str, str]]:
    return [(it.opname, it.argrepr) for it in dis.get_instructions(code) if it.opname != "NOP"]


_EMPTY_BODIES = [_instructions(each.__code__) for each in (lambda: None, lambda: ...)]
