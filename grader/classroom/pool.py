"""Worker processes, each with its own launcher. One that dies costs only its own job."""

import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from grader.base.verdicts import InputError
from grader.run.limits import Limits
from grader.sandbox.launcher import Isolation, Launcher

Result = TypeVar("Result")

# Forked workers share what the parent has imported. Elsewhere than on Linux a fork is not safe.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_MOST_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more workers there

# Set in each worker as it starts.
_launcher: Launcher
_work: Callable[[Launcher, int], Any]


class Pool(Generic[Result]):
    """Runs `work` on numbered jobs. Entering it raises unless isolation is in force."""

    def __init__(
        self,
        size: int,
        isolation: Isolation,
        limits: Limits,
        work: Callable[[Launcher, int], Result],
    ) -> None:
        self._size = min(size, _MOST_ON_WINDOWS) if sys.platform == "win32" else size
        self._arguments = isolation, limits, work
        self._running = ExitStack()

    def __enter__(self) -> "Pool[Result]":
        if self._size:
            self._restart()
        return self

    def __exit__(self, *details: object) -> None:
        self._running.close()

    def results(self, jobs: Iterable[int]) -> Iterator[tuple[int, Result | None]]:
        """Each job with its result, which is None if the job failed or ended its worker."""
        waiting = list(jobs)
        while waiting := (yield from self._attempt(waiting)):
            # A worker died, which ends the others too. A job is to blame if it does so alone.
            first = waiting.pop(0)
            self._restart()
            if (yield from self._attempt([first])):
                yield first, None
                self._restart()

    def _attempt(self, jobs: list[int]) -> Generator[tuple[int, Result], None, list[int]]:
        """Yields the jobs that finish, and returns the rest."""
        futures, finished = {}, set()
        with suppress(BrokenExecutor):
            for job in jobs:
                futures[job] = self._executor.submit(_do, job)
        for job, future in futures.items():
            with suppress(BrokenExecutor):
                yield job, future.result()
                finished.add(job)
        return [job for job in jobs if job not in finished]

    def _restart(self) -> None:
        self._running.close()
        with ExitStack() as stack:
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="attnlab-", ignore_cleanup_errors=True)
            )
            told_to_stop, stop = map(stack.enter_context, _CONTEXT.Pipe(duplex=False))
            arguments = (*self._arguments, folder, told_to_stop)
            self._executor = stack.enter_context(
                ProcessPoolExecutor(self._size, _CONTEXT, _start_worker, arguments)
            )
            stack.callback(stop.send, True)  # or Ctrl-C would wait for the jobs under way
            try:
                self._executor.submit(_require_isolation).result()
            except BrokenExecutor as error:
                raise InputError("A worker ended as it started. Try fewer --jobs.") from error
            self._running = stack.pop_all()


def _require_isolation() -> None:
    try:
        _launcher.ready()
    except InputError as error:
        raise InputError(str(error)) from None  # NoIsolation would word itself twice if pickled


def _do(job: int) -> Any:
    _require_isolation()
    try:
        return _work(_launcher, job)
    except (InputError, OSError):  # a full disk, say, which no other job would survive either
        raise
    except Exception:
        traceback.print_exc()
        return None


def _start_worker(
    isolation: Isolation,
    limits: Limits,
    work: Callable[[Launcher, int], Any],
    folder: str,
    told_to_stop: Connection,
) -> None:
    global _launcher, _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on
    gc.freeze()  # or the collector would touch, and so copy, every page of the parent
    tempfile.tempdir = folder  # so that the parent can clear up after a worker that was killed
    _launcher, _work = Launcher(isolation, limits), work
    signal.signal(signal.SIGTERM, _end_worker)
    threading.Thread(target=_await_stop, args=[told_to_stop], daemon=True).start()


def _await_stop(told_to_stop: Connection) -> None:
    """Ends the worker when the parent says so, or is gone."""
    parent = multiprocessing.parent_process()
    assert parent
    wait([told_to_stop, parent.sentinel])
    while True:  # one signal may come just before the main thread blocks
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.1)


def _end_worker(*_: object) -> None:
    """Raises nothing: an exception could be taken for a task's failure, and be graded."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        if _launcher.isolation != "kernel":  # in that sandbox, all ends with the launcher
            import psutil

            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
        _launcher.close()
        os.rmdir(tempfile.gettempdir())  # the last one succeeds, even if the parent was killed
    finally:
        os._exit(1)
