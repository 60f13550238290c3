"""Stopping code that runs too long in the student's own kernel."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from grader.base.browser import IN_BROWSER
from grader.base.pace import SLOWNESS
from grader.run.limits import Limits, Stopped

# Pyodide reads item 0 of its interrupt buffer every few steps, and takes a 2 for Ctrl-C. This one
# gives that when the time is up, and then every second, in case the code has caught it.
_INTERRUPT_BUFFER = """(due => ({
    hasRung: false,
    get 0() {
        if (performance.now() < due) return 0;
        due = performance.now() + 1000;
        this.hasRung = true;
        return 2;
    },
    set 0(cleared) {},
}))(performance.now() + %f)"""


@contextmanager
def time_limit(limits: Limits, advice: str) -> Iterator[None]:
    """Raises Stopped if the block runs too long. The student's own interrupt passes through."""
    seconds = limits.seconds * SLOWNESS
    with (_alarm_in_browser if IN_BROWSER else _alarm_by_thread)(seconds) as has_rung:
        try:
            yield
        except KeyboardInterrupt:
            if not has_rung():
                raise
            raise Stopped("timeout", f"was stopped after {seconds:g} s. {advice}") from None


@contextmanager
def _alarm_in_browser(seconds: float) -> Iterator[Callable[[], bool]]:
    pyodide = import_module("pyodide_js")
    buffer = import_module("js").eval(_INTERRUPT_BUFFER % (1000 * seconds))
    pyodide.setInterruptBuffer(buffer)
    try:
        yield lambda: buffer.hasRung
    finally:
        pyodide.setInterruptBuffer()


@contextmanager
def _alarm_by_thread(seconds: float) -> Iterator[Callable[[], bool]]:
    def interrupt() -> None:
        has_rung.set()
        if sys.platform == "win32":  # only a real signal ends a sleep
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    has_rung, timer = threading.Event(), threading.Timer(seconds, interrupt)
    timer.start()
    try:
        yield has_rung.is_set
    finally:
        timer.cancel()
