"""The trusted end of the conversation with one student's process."""

import signal
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from grader.base.wire import pack, receive, send, unpack
from grader.run.limits import (
    CRASHED,
    OUT_OF_DISK,
    OUT_OF_MEMORY,
    OUT_OF_STACK,
    TOO_DEEP,
    GraderFault,
    Limits,
    NeedsLibrary,
    Stopped,
)
from grader.sandbox.child import ON_DEMAND, STEPWISE
from grader.sandbox.launcher import Launcher, Libraries
from grader.sandbox.service import Service
from grader.sandbox.watchdog import Watch, out_of_disk, out_of_memory

T = TypeVar("T")

_CRASHED_ON_WINDOWS = 0xC0000000  # exit codes from here on are its own error codes


class Channel:
    def __init__(
        self, launcher: Launcher, libraries: Libraries, files: Mapping[str, bytes]
    ) -> None:
        self._launcher = launcher
        self._process = launcher.start(libraries, files)
        self.is_open = True
        self.running = "", ""  # the statement last begun, and its cell
        try:
            # Sent before any student code runs. On Windows, a Python that we start only starts
            # the real one. In WebAssembly, Python does not know its process.
            _, pid = unpack(receive(self._process.replies))
            self._pid = self._process.pid or pid
        except EOFError as error:
            self.close()
            raise GraderFault("a process for the notebook could not be started") from error

    def request(
        self, command: list[Any], service: Service, read: Callable[[Any], T], limits: Limits
    ) -> T:
        """Sends a command and reads its result, answering stand-ins' calls on the way."""
        launcher = self._launcher
        watch = Watch(self._pid, launcher.scratch, limits, launcher.isolation == "wasm")
        try:
            with launcher.watchdog.watching(watch):
                result = self._converse(pack(command), service, read, watch)
        except NeedsLibrary:
            self.close()
            raise
        stopped = watch.final_verdict()
        if stopped or not result:
            code = self.close()
            raise stopped or _cause(code, limits)
        return result[0]

    def _converse(
        self, message: bytes, service: Service, read: Callable[[Any], T], watch: Watch
    ) -> list[T]:
        """The result in a list, which is empty if the process died or talked nonsense."""
        while True:
            try:
                send(self._process.requests, message)
                reply = receive(self._process.replies)
                watch.messages += 1
                watch.bytes_received += len(reply)
                kind, content = unpack(reply)
                if kind == "done":
                    return [read(content)]
                if kind == "need" and content in (STEPWISE, *ON_DEMAND.values()):
                    raise NeedsLibrary(content)
                if kind == "next":
                    if not watch.next_statement():
                        return []
                    self.running, message = ("" + content[0], "" + content[1]), b"."
                    continue
                name, arguments = content
                call = str(name), bytes(memoryview(arguments))
            except NeedsLibrary:
                raise
            except Exception:
                return []
            watch.is_being_served = True
            message = service.answer(*call)
            watch.is_being_served, watch.served_seconds = False, service.seconds

    def close(self) -> int:
        if not self.is_open:
            return 0
        self.is_open = False
        return self._process.close()


def _cause(code: int, limits: Limits) -> Stopped:
    if code in (OUT_OF_MEMORY, OUT_OF_DISK):
        return out_of_memory(limits) if code == OUT_OF_MEMORY else out_of_disk(limits)
    if code == OUT_OF_STACK:
        reason = TOO_DEEP
    elif code == CRASHED or code >= _CRASHED_ON_WINDOWS:
        reason = "crashed its process."
    elif code >= 0:
        reason = f"ended its own process (exit code {code}), as os._exit does."
    else:
        reason = f"crashed its process ({signal.strsignal(-code)})."
    return Stopped("error", reason, is_crash=True)
