"""Ends a student's process that goes past its limits of time, memory or disk."""

import itertools
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from grader.base.pace import WASM_SLOWNESS
from grader.run.limits import Limits, Stopped

_POLL_SECONDS = 0.05
_TOO_BRIEF_TO_FILL = 0.003
_MAX_FILES = 1_000
_INTERPRETER_MB = 200  # with IPython and Matplotlib
_WASM_INTERPRETER_MB = 600  # with Deno, a copy of the snapshot, and compilers at work
_CLOCK_FACTOR = 30  # however busy the machine, the clock ends the work at this many limits
_ALL_CELLS = 6  # all of a notebook's cells together may take this many limits
_IS_LINUX = sys.platform == "linux"
_IS_MAC = sys.platform == "darwin"


class Watch:
    """The account of one piece of work in one process."""

    def __init__(self, pid: int, scratch: str, limits: Limits, is_wasm: bool = False) -> None:
        self.pid, self.scratch, self.limits = pid, scratch, limits
        self._slowness = WASM_SLOWNESS if is_wasm else 1
        self._interpreter_mb = _WASM_INTERPRETER_MB if is_wasm else _INTERPRETER_MB
        self.started = time.monotonic()
        self.messages = 0
        self.bytes_received = 0
        self.served_seconds = 0.0  # spent by stand-ins on the student's behalf
        self.is_being_served = False  # then it waits for one, and is not asleep
        self.verdict: Stopped | None = None
        self._asleep = 0.0
        self._watched = 0.0  # counted in polls, so that a suspended run is not charged
        self._first: tuple[float, int] | None = None
        self._messages_seen, self._cpu_seen = -1, -1.0
        self._charged = 0.0
        self._allowed = limits.seconds

    def next_statement(self) -> bool:
        """Starts the time limit afresh, up to a total for all cells. False if the work must end."""
        self._allowed = min(self._charged + self.limits.seconds, self.limits.seconds * _ALL_CELLS)
        self.verdict = self.verdict or overfull(self.scratch, self.limits)
        return self.verdict is None

    def inspect(self) -> None:
        import psutil  # most work ends before the first inspection

        with suppress(psutil.Error, OSError):
            process = psutil.Process(self.pid)
            if verdict := self._overrun(process):
                self.verdict = verdict
                for each in [*process.children(recursive=True), process]:
                    each.kill()

    def final_verdict(self) -> Stopped | None:
        """A disk can be filled between two polls, though not in the time that most tasks take."""
        is_brief = time.monotonic() - self.started < _TOO_BRIEF_TO_FILL
        return self.verdict or (None if is_brief else overfull(self.scratch, self.limits))

    def _overrun(self, process: Any) -> Stopped | None:
        limits = self.limits
        cpu = sum(process.cpu_times()[:2]) * (_cpu_correction() if _IS_MAC else 1)
        written = _bytes_written(process) - self.bytes_received
        first_cpu, first_written = self._first = self._first or (cpu, written)
        # Only Linux tells sleep from queueing. Elsewhere, a poll that saw no work at all is sleep.
        is_idle = process.status() == "sleeping" if _IS_LINUX else cpu == self._cpu_seen
        if self.messages == self._messages_seen and is_idle and not self.is_being_served:
            self._asleep += _POLL_SECONDS
        self._messages_seen, self._cpu_seen = self.messages, cpu
        self._watched += _POLL_SECONDS
        self._charged = (cpu - first_cpu) / self._slowness + self._asleep + self.served_seconds
        if max(self._charged, self._watched / _CLOCK_FACTOR / self._slowness) > self._allowed:
            return out_of_time(limits)
        if process.memory_info().rss > (limits.memory_mb + self._interpreter_mb) * 2**20:
            return out_of_memory(limits)
        if written - first_written > limits.disk_mb * 2**20:
            return Stopped("error", f"wrote more than the limit of {limits.disk_mb} MB of output.")
        return overfull(self.scratch, limits)


def out_of_time(limits: Limits) -> Stopped:
    advice = "Look for a loop that never ends."
    return Stopped("timeout", f"ran past the time limit of {limits.seconds:g} s. {advice}")


def out_of_memory(limits: Limits) -> Stopped:
    return Stopped("error", f"asked for more memory than the limit of {limits.memory_mb} MB.")


def out_of_disk(limits: Limits) -> Stopped:
    amount = f"{limits.disk_mb} MB or {_MAX_FILES:,} files"
    return Stopped("error", f"wrote more to disk than the limit of {amount}.")


def overfull(scratch: str, limits: Limits) -> Stopped | None:
    with os.scandir(scratch) as entries:
        sizes = [entry.stat().st_size for entry in itertools.islice(entries, _MAX_FILES + 1)]
    if len(sizes) > _MAX_FILES or sum(sizes) >= limits.disk_mb * 2**20:
        return out_of_disk(limits)
    return None


@cache
def _cpu_correction() -> float:
    """In an Intel Python on Apple silicon, psutil 7.2 and older count 42 seconds as one."""
    import psutil

    return time.process_time() / sum(psutil.Process().cpu_times()[:2])


def _bytes_written(process: Any) -> int:
    """Counts files that were deleted while open, which a look at the folder would miss."""
    if not hasattr(process, "io_counters"):
        return 0
    with suppress(Exception):  # some kernels keep no such account
        counters = process.io_counters()
        return int(max(counters.write_bytes, getattr(counters, "write_chars", 0)))
    return 0


class Watchdog:
    """One thread that inspects whatever work is under way."""

    def __init__(self) -> None:
        self._watches: list[Watch] = []
        self._lock = threading.Lock()  # held to end a watch, so that no later process is killed
        self._closed = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    @contextmanager
    def watching(self, watch: Watch) -> Iterator[Watch]:
        self._watches.append(watch)
        try:
            yield watch
        finally:
            with self._lock:
                self._watches.remove(watch)

    def _run(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            with self._lock:
                for watch in self._watches:
                    if time.monotonic() - watch.started > _POLL_SECONDS:
                        watch.inspect()

    def close(self) -> None:
        self._closed.set()
