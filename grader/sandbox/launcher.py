"""Starting and ending students' processes."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import grader
from grader.base.folders import COURSE_VARIABLE
from grader.base.verdicts import InputError
from grader.run.limits import GraderFault, Limits
from grader.sandbox.watchdog import Watchdog

if TYPE_CHECKING:
    from grader.sandbox.webassembly import Snapshot

# kernel: Landlock and seccomp. wasm: WebAssembly, on any OS. user: as root, run as nobody.
# none: a plain process. safe: kernel where it can be had, else wasm; for grading a class.
# best: kernel where it can be had, else none; for checking one's own work.
Isolation: TypeAlias = Literal["kernel", "wasm", "user", "none", "safe", "best"]

Libraries: TypeAlias = tuple[str, ...]  # of those that are loaded on demand, in sorted order

_SETTINGS = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_SETTINGS |= {
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "agg",
    "USER": "student",  # for `getpass.getuser`
}
# What an interpreter needs in order to start and to compute rightly. Nothing else is passed on.
_PASSED_ON = (
    "SYSTEMROOT",
    "LD_LIBRARY_PATH",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    COURSE_VARIABLE,
)
# The same copy of this package as ours, even if another is installed.
# Python's first entry is the current folder, whose files may be a student's.
_BOOT = (
    "import sys; sys.path.remove(''); import importlib, typing; "
    "sys.path[:] = [{root!r}]; import grader; "
    "sys.path[:] = {path!r}; from grader.sandbox.{module} import main; main()"
)
_PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
_APART: dict[str, Any] = {  # Ctrl-C must not look like a student's crash
    "stderr": subprocess.DEVNULL,
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class NoIsolation(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Student code cannot be isolated on this machine. {reason}\n"
            "Ways forward:\n"
            "  - mend that, and run this again;\n"
            "  - grade on Linux 5.13 or newer with Landlock on and libseccomp installed;\n"
            "  - let Gradescope run it: attnlab gradescope;\n"
            "  - pass --no-sandbox. Student code can then read and change all that you can."
        )


class Process(NamedTuple):
    requests: IO[bytes]
    replies: IO[bytes]
    end: Callable[[], int]  # kills it if need be, and gives its exit code
    pid: int | None = None  # unless the process has to say it

    def close(self) -> int:
        try:
            return self.end()
        finally:
            for pipe in (self.requests, self.replies):
                with suppress(OSError):
                    pipe.close()


class Launcher:
    """Runs one student's process at a time, each in an emptied scratch folder."""

    def __init__(self, isolation: Isolation, limits: Limits) -> None:
        self.isolation, self.limits = isolation, limits
        self.folder = tempfile.mkdtemp(prefix="attnlab-")
        self.scratch = os.path.join(self.folder, "scratch")
        os.chmod(self.folder, 0o711 if isolation == "user" else 0o700)
        os.mkdir(self.scratch, 0o700)
        self.watchdog = Watchdog()
        self.reference_process: tuple[Process, int] | None = None  # with its id; see service.py
        self._templates: dict[Libraries, _Template] = {}
        self._snapshots: dict[Libraries, Snapshot] = {}
        self._keeper: subprocess.Popen[bytes] | None = None
        if isolation not in ("none", "wasm") and sys.platform == "linux":
            self._start_template(())  # it warms up while the caller does the same

    def ready(self) -> None:
        """Settles the kind of isolation, and raises NoIsolation unless that is in force."""
        if self.isolation not in ("none", "wasm"):
            reason = self._templates[()].status if self._templates else "that needs Linux"
            if self.isolation in ("safe", "best"):
                elsewhere: Isolation = "wasm" if self.isolation == "safe" else "none"
                self.isolation = "kernel" if reason == "ok" else elsewhere
            elif reason != "ok":
                raise NoIsolation(f"The sandbox does not start: {reason}.")
        if self.isolation == "wasm":
            try:
                self._snapshot(())
            except InputError as error:
                raise NoIsolation(str(error)) from error

    def start(self, libraries: Libraries = (), files: Mapping[str, bytes] = {}) -> Process:
        """A process that has `libraries` loaded, in a folder that holds only `files`."""
        self.ready()
        for entry in Path(self.scratch).iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        if self.isolation == "wasm":
            snapshot = self._snapshot(libraries)
            command = snapshot.command(files, self.scratch, self.limits)
            deno = subprocess.Popen(command, **snapshot.options, **_PIPES, **_APART)
            return self._kept(deno)._replace(pid=deno.pid)
        for name, data in files.items():
            Path(self.scratch, name).write_bytes(data)
            Path(self.scratch, name).chmod(0o666)
        if self.isolation == "none":
            return self.run_module("child", libraries)
        template = self._templates.get(libraries)
        if not (template and template.is_alive):
            template = self._start_template(libraries)
            if template.status != "ok":
                raise GraderFault(f"the sandbox did not start: {template.status}")
        return template.fork()

    def run_module(self, module: str, arguments: Sequence[str] = ()) -> Process:
        """One of this package's, in a plain process."""
        return self._kept(self._python(module, arguments, **_PIPES))

    def close(self) -> None:
        self.watchdog.close()
        for template in self._templates.values():
            template.end()
        if self.reference_process:
            self.reference_process[0].close()
        if self._keeper:
            self._keeper.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _python(
        self, module: str, arguments: Sequence[Any], **streams: Any
    ) -> subprocess.Popen[bytes]:
        path = [*map(os.path.abspath, sys.path), str(Path(grader.__file__).parents[1])]
        # The standard library first: a notebook's folder may hold a random.py.
        path.sort(key=lambda entry: not entry.startswith((sys.base_prefix, sys.prefix)))
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= dict.fromkeys(["HOME", "TMPDIR", "USERPROFILE"], self.scratch)
        environment |= dict.fromkeys(["IPYTHONDIR", "MPLCONFIGDIR"], self.folder) | _SETTINGS
        root = str(Path(grader.__file__).parents[1])
        command = [sys.executable, "-s", "-c", _BOOT.format(root=root, path=path, module=module)]
        return subprocess.Popen(
            [*command, *map(str, arguments)],
            # The others stay out of it, since Windows cannot remove a folder that one is in.
            cwd=self.scratch if module in ("child", "template") else os.sep,
            env=environment,
            **_APART,
            **streams,
        )

    def _start_template(self, libraries: Libraries) -> "_Template":
        if libraries in self._templates:
            self._templates[libraries].end()
        control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        arguments = [self.isolation, self.limits.memory_mb * 2**20, self.limits.disk_mb * 2**20]
        with theirs:
            process = self._python(
                "template", [*arguments, *libraries], stdin=theirs, stdout=subprocess.DEVNULL
            )
        self._templates[libraries] = _Template(process, control)
        return self._templates[libraries]

    def _snapshot(self, libraries: Libraries) -> "Snapshot":
        from grader.sandbox.webassembly import Snapshot  # which a self-check need not wait for

        if libraries not in self._snapshots:
            self._snapshots[libraries] = Snapshot(self.folder, libraries, _SETTINGS)
        return self._snapshots[libraries]

    def _kept(self, child: subprocess.Popen[bytes]) -> Process:
        """A process that will not outlive us, though the kernel does not see to that."""
        self._keeper = self._keeper or self._python("keeper", [], bufsize=0, **_PIPES)
        told = self._keeper.stdin
        assert child.stdin and child.stdout and told
        told.write(b"%d\n" % child.pid)

        def end() -> int:
            code = _end_with_children(child)
            with suppress(OSError, ValueError):  # the keeper may have been ended first
                told.write(b"%d\n" % -child.pid)
            return code

        return Process(child.stdin, child.stdout, end)


def _end_with_children(process: subprocess.Popen[bytes]) -> int:
    if sys.platform == "win32":
        import psutil

        # In a venv even Python is a child. A file cannot be removed until its user is gone.
        with suppress(psutil.Error, OSError):
            children = psutil.Process(process.pid).children(recursive=True)
            for child in children:
                with suppress(psutil.Error, OSError):
                    child.kill()
            psutil.wait_procs(children, timeout=5)
    else:
        with suppress(OSError):
            os.killpg(process.pid, 9)
    process.kill()
    return process.wait()


@dataclass
class _Template:
    """Our end of the process that template.py runs."""

    process: subprocess.Popen[bytes]
    control: socket.socket

    @cached_property
    def status(self) -> str:
        """Waits until it is confined. Then "ok", or else the reason."""
        return self.control.recv(1000).decode() or "the sandbox did not start"

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def fork(self) -> Process:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        pipes = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            self._tell([their_requests, their_replies])
        finally:
            os.close(their_requests)
            os.close(their_replies)
        return Process(*pipes, end=lambda: self._tell([]))

    def end(self) -> None:
        self.control.close()
        self.process.kill()  # a child dies with it
        self.process.wait()

    def _tell(self, descriptors: list[int]) -> int:
        try:
            socket.send_fds(self.control, [b"."], descriptors)
            return int(self.control.recv(100))
        except (OSError, ValueError) as error:
            raise GraderFault("the sandbox stopped unexpectedly") from error
