"""Calling a function on packed cases. The reference and every answer go through here."""

import dis
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from grader.wire import Opaque, pack, unpack

MAX_PRINTED_CHARACTERS = 10_000_000

_MAX_OUTCOME_BYTES = 2 * 2**20
_NO_WORK = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST", "POP_TOP"}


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
    sys.stdout = sys.stderr = tail
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield tail
    finally:
        sys.stdout, sys.stderr = streams


def call_each(
    function: Callable[..., Any],
    requests: Iterable[bytes],
    owner: str = "__main__",
    max_printed: int = MAX_PRINTED_CHARACTERS,
) -> list[bytes]:
    """One packed Outcome for each request. `owner` names the module that is the student's."""
    with quietly(max_printed) as tail:
        return [_call(function, request, owner, tail) for request in requests]


def _call(function: Callable[..., Any], request: bytes, owner: str, tail: Tail) -> bytes:
    probe, args = unpack(request)
    before = _snapshot(args)
    tail.text = ""
    try:
        value = probe(function, *args) if probe else function(*args)
        after = _snapshot(args)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return pack([None, describe_failure(error, owner), [], tail.text])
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
    return [_snapshot(part) for part in value] if isinstance(value, list | tuple) else value


def exception_name(error: BaseException) -> str:
    """NumPy raises private subclasses, such as _ArrayMemoryError."""
    return next(cls.__name__ for cls in type(error).__mro__ if not cls.__name__.startswith("_"))


def describe_failure(error: BaseException, owner: str) -> list[Any]:
    """The fields of a Failure."""
    file, line, function, notebook = "", 0, "", None
    for frame, number in traceback.walk_tb(error.__traceback__):
        # A stand-in borrows the student's function, and marks its code by having no file.
        if frame.f_globals.get("__name__") == owner and frame.f_code.co_filename:
            notebook = notebook or frame.f_globals
            if frame.f_globals is notebook:  # an earlier lab's function was only handed bad input
                file, line, function = frame.f_code.co_filename, number, frame.f_code.co_name
    missing = error.name if isinstance(error, NameError | ModuleNotFoundError) else ""
    text = ""
    with suppress(Exception):  # the student's own __str__ may raise
        text = str(error)[:400]
    return [exception_name(error), text, file, line or 0, function, missing or ""]


def is_stub(function: Any) -> bool:
    """Whether the body is only `pass`, `...`, `return None` or `raise NotImplementedError`."""
    code = getattr(function, "__code__", None)
    if code is None or code.co_names not in ((), ("NotImplementedError",)):
        return False
    steps = list(dis.get_instructions(code))
    if code.co_names:
        return not any("FAST" in step.opname for step in steps)
    return all(step.opname in _NO_WORK and step.argval in (None, 0, ...) for step in steps)
