"""Answering a stand-in's calls with the reference, under caps: the arguments are the student's."""

import hashlib
import os
import signal
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from grader.base.memo import Memo
from grader.base.wire import Call, CallRefused, pack, receive, send, unpack
from grader.course.installed import load_course
from grader.course.reference import Reference
from grader.run.calls import exception_name, quietly
from grader.run.limits import Limits
from grader.sandbox.child import take_standard_streams
from grader.sandbox.launcher import Launcher
from grader.sandbox.watchdog import Watch

# The cases are the same for a whole class, and so are most calls of a stand-in.
_replies = Memo[bytes]()
_TOO_LONG = "the call took too long"


class Service:
    """Serves the functions in `allowed` for the length of one `with` block."""

    def __init__(
        self, reference: Reference, allowed: Collection[str], limits: Limits, launcher: Launcher
    ) -> None:
        self._reference, self._allowed, self._limits = reference, allowed, limits
        self._launcher = launcher
        self._guards: ExitStack | None = None
        self._is_computing = False
        self.seconds = 0.0  # of processor time, spent on the student's behalf

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *details: object) -> None:
        if self._guards:
            self._guards.close()

    def answer(self, name: str, arguments: bytes) -> bytes:
        if name not in self._allowed:
            return pack([None, ["NameError", f"name {name[:80]!r} is not defined"]])
        key = self._reference, name, hashlib.sha256(arguments).digest()
        if reply := _replies.get(key):
            return reply
        started = time.thread_time()
        try:
            compute = self._apart if self._launcher.isolation == "wasm" else self._here
            reply, has_value = compute(name, arguments)
        finally:
            self.seconds += time.thread_time() - started
        if has_value and self._reference.is_repeatable(name):
            _replies.keep(key, reply, len(reply))
        return reply

    def _here(self, name: str, arguments: bytes) -> tuple[bytes, bool]:
        """The quick way. Only Linux lets a process cap itself for a while."""
        if self._guards is None:  # most tasks never ask, and need not pay for guards
            self._guards = ExitStack()
            self._guards.enter_context(quietly())
            if sys.platform == "linux" and threading.current_thread() is threading.main_thread():
                self._guards.enter_context(self._capped())
        try:
            self._is_computing = True
            return _compute(self._reference, name, arguments)
        finally:
            self._is_computing = False

    def _apart(self, name: str, arguments: bytes) -> tuple[bytes, bool]:
        """In a process that runs `main`, and that the watchdog can end."""
        launcher = self._launcher
        if not launcher.reference_process:
            process = launcher.run_module("service")
            launcher.reference_process = process, unpack(receive(process.replies))
        process, pid = launcher.reference_process
        watch = Watch(pid, launcher.scratch, self._limits)
        with suppress(EOFError, OSError), launcher.watchdog.watching(watch):
            send(process.requests, name.encode())
            send(process.requests, arguments)
            reply, (has_value, seconds) = receive(process.replies), unpack(receive(process.replies))
            self.seconds += seconds
            if not watch.verdict:
                return reply, has_value
        launcher.reference_process = None
        process.close()
        is_slow = watch.verdict and watch.verdict.status == "timeout"
        return _refusal(TimeoutError(_TOO_LONG) if is_slow else MemoryError()), False

    @contextmanager
    def _capped(self) -> Iterator[None]:
        import resource

        from grader.sandbox.confine import address_space_in_use

        def interrupt(*_: object) -> None:
            if self._is_computing:
                self._is_computing = False
                raise TimeoutError(_TOO_LONG)

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        cap = address_space_in_use() + self._limits.memory_mb * 2**20
        if soft == resource.RLIM_INFINITY or cap < soft:
            resource.setrlimit(resource.RLIMIT_AS, (cap, hard))
        handler = signal.signal(signal.SIGVTALRM, interrupt)
        signal.setitimer(signal.ITIMER_VIRTUAL, self._limits.seconds, 0.05)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, handler)
            resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def _compute(reference: Reference, name: str, arguments: bytes) -> tuple[bytes, bool]:
    """The reply, and whether it holds a value rather than an error."""
    try:
        call = Call()
        args, kwargs = call.unpack_arguments(arguments)
        return call.pack_result([reference.call(name, args, kwargs), None]), True
    except (Exception, CallRefused) as error:
        return _refusal(error), False


def _refusal(error: BaseException) -> bytes:
    return pack([None, [exception_name(error), str(error)[:400]]])


def main() -> None:
    requests, replies = take_standard_streams()
    reference = load_course().reference
    send(replies, pack(os.getpid()))
    with quietly(sys.maxsize):
        while True:
            name, arguments = receive(requests).decode(), receive(requests)
            started = time.process_time()
            reply, has_value = _compute(reference, name, arguments)
            send(replies, reply)
            send(replies, pack([has_value, time.process_time() - started]))
