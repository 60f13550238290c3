"""Stopping code that runs too long in the student's own kernel."""

import _thread
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from grader.base.browser import IN_BROWSER
from grader.run.limits import Limits, Stopped

SLOWNESS = 2 if IN_BROWSER else 1  # how many times longer Python takes than where it is graded

# Pyodide reads item 0 of its interrupt buffer every few steps, and takes a 2 for Ctrl-C. This one
# gives that when the time is up, and then every second, in case the code has caught it.
_INTERRUPT_BUFFER = """(due => ({
    get 0() {
        if (performance.now() < due) return 0;
        due = performance.now() + 1000;
        return 2;
    },
    set 0(cleared) {},
}))(performance.now() + %f)"""


@contextmanager
def time_limit(limits: Limits, advice: str) -> Iterator[None]:
    """Raises Stopped if the block runs too long. The student's own interrupt passes through."""
    seconds, is_up = limits.seconds * SLOWNESS, threading.Event()
    cancel = _interrupt_in_browser(seconds) if IN_BROWSER else _interrupt_by_thread(seconds, is_up)
    try:
        yield
    except KeyboardInterrupt:
        if not (IN_BROWSER or is_up.is_set()):  # a browser's stop button does not reach Python
            raise
        raise Stopped("timeout", f"was stopped after {seconds:g} s. {advice}") from None
    finally:
        cancel()


def _interrupt_in_browser(seconds: float) -> Callable[[], None]:
    use = import_module("pyodide_js").setInterruptBuffer
    use(import_module("js").eval(_INTERRUPT_BUFFER % (1000 * seconds)))
    return use


def _interrupt_by_thread(seconds: float, is_up: threading.Event) -> Callable[[], None]:
    def interrupt() -> None:
        is_up.set()
        if hasattr(signal, "pthread_kill"):  # only a real signal ends a sleep
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()

    timer = threading.Timer(seconds, interrupt)
    timer.start()
    return timer.cancel
