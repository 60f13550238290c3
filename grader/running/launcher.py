"""Starting and ending students' processes."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple, TypeAlias

import grader
from grader.results import InputError
from grader.running.limits import GraderFault, Limits
from grader.running.watchdog import Watchdog

# kernel: Landlock and seccomp. user: as root, run as nobody. none: a plain process, on any OS.
# best: kernel where it can be had, else none; for checking one's own work.
Isolation: TypeAlias = Literal["kernel", "user", "none", "best"]

_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
# What an interpreter needs in order to start and to compute rightly. Nothing else is passed on.
_PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_BOOT = "import sys; sys.path[:] = {path!r}; from grader.running.{module} import main; main()"


class NoIsolation(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Student code cannot be isolated on this machine ({reason}).\n"
            "Ways forward:\n"
            "  - grade on Linux 5.13 or newer with Landlock on and libseccomp installed\n"
            "    (a virtual machine or WSL 2 will do);\n"
            "  - let Gradescope run it: attnlab gradescope;\n"
            "  - pass --no-sandbox. Student code can then read and change all that you can."
        )


class Process(NamedTuple):
    requests: IO[bytes]
    replies: IO[bytes]
    end: Callable[[], int]  # kills it if need be, and gives its exit code


class Launcher:
    """Runs one process at a time, each in an emptied scratch folder."""

    def __init__(self, isolation: Isolation, limits: Limits) -> None:
        self.isolation, self.limits = isolation, limits
        self.scratch = tempfile.mkdtemp(prefix="attnlab-")
        self.watchdog = Watchdog()
        self._zygote: subprocess.Popen[bytes] | None = None
        self._is_ready = False
        if isolation != "none" and sys.platform == "linux":
            self._start_zygote()  # it warms up while the caller does the same

    def ready(self) -> None:
        """Raises NoIsolation unless the isolation that was asked for is in force."""
        if self._is_ready or self.isolation == "none":
            return
        reason = "that needs Linux"
        if self._zygote:
            reason = self._control.recv(1000).decode() or "the sandbox did not start"
        self._is_ready = reason == "ok"
        if not self._is_ready:
            self._end_zygote()
            if self.isolation != "best":
                raise NoIsolation(reason)
            self.isolation = "none"

    def start(self) -> Process:
        if self._zygote and self._is_ready and self._zygote.poll() is not None:
            self._end_zygote()
            self._start_zygote()
        self.ready()
        for entry in Path(self.scratch).iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        return self._spawn() if self.isolation == "none" else self._fork()

    def close(self) -> None:
        self.watchdog.close()
        self._end_zygote()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _python(self, module: str, arguments: list[Any], **streams: Any) -> subprocess.Popen[bytes]:
        path = [*map(os.path.abspath, sys.path), str(Path(grader.__file__).parents[1])]
        # The standard library first: a notebook's folder may hold a random.py.
        path.sort(key=lambda entry: not entry.startswith((sys.base_prefix, sys.prefix)))
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= dict.fromkeys(_ONE_THREAD, "1")
        environment |= {"TMPDIR": self.scratch, "HOME": self.scratch, "PYTHONHASHSEED": "0"}
        environment["PYTHONBREAKPOINT"] = "0"
        command = [sys.executable, "-s", "-c", _BOOT.format(path=path, module=module)]
        return subprocess.Popen(
            [*command, *map(str, arguments)],
            cwd=self.scratch,
            env=environment,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C must not look like a student's crash
            **streams,
        )

    def _start_zygote(self) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        sizes = [self.limits.memory_mb * 2**20, self.limits.disk_mb * 2**20]
        with theirs:
            self._zygote = self._python(
                "zygote", [self.isolation, *sizes], stdin=theirs, stdout=subprocess.DEVNULL
            )

    def _end_zygote(self) -> None:
        if self._zygote:
            self._control.close()
            self._zygote.kill()  # a child dies with it
            self._zygote.wait()
            self._zygote, self._is_ready = None, False

    def _fork(self) -> Process:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        pipes = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            self._tell_zygote([their_requests, their_replies])
        finally:
            os.close(their_requests)
            os.close(their_replies)
        return Process(*pipes, end=lambda: self._tell_zygote([]))

    def _tell_zygote(self, descriptors: list[int]) -> int:
        try:
            socket.send_fds(self._control, [b"."], descriptors)
            return int(self._control.recv(100))
        except (OSError, ValueError) as error:
            raise GraderFault("the sandbox stopped unexpectedly") from error

    def _spawn(self) -> Process:
        child = self._python("child", [os.getpid()], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert child.stdin and child.stdout

        def end() -> int:
            with suppress(OSError):
                if sys.platform != "win32":
                    os.killpg(child.pid, 9)  # with anything it started
            child.kill()
            return child.wait()

        return Process(child.stdin, child.stdout, end)
