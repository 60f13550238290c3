"""A warm, confined process that forks one child for each notebook.

It is a fresh interpreter that never reads a notebook, a key or the reference, so a child inherits
nothing worth having.
"""

import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from grader.sandbox import confine
from grader.sandbox.child import prepare, rehearse, serve, silence_standard_streams


def main() -> None:
    isolation, memory_bytes, file_bytes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    control = socket.socket(fileno=os.dup(0))
    try:
        shell = prepare(sys.argv[4:])
        rehearse()
        address_space = confine.address_space_in_use() + memory_bytes
        steps = _confine(isolation)
    except Exception as error:
        control.send(f"{type(error).__name__}: {error}".encode()[:1000])
        return
    silence_standard_streams()
    gc.freeze()  # or each child's collector would touch, and so copy, every page
    control.send(b"ok")
    while pipes := socket.recv_fds(control, 1, 2)[1]:
        pid = os.fork()
        if pid == 0:
            try:
                control.close()
                if isolation == "user":
                    confine.become_nobody()
                confine.limit_resources(address_space, file_bytes)
                for step in steps:
                    step()
                serve(os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"), shell)
            finally:
                os._exit(1)
        for pipe in pipes:
            os.close(pipe)
        with suppress(OSError):
            control.send(b"0")
            control.recv(1)  # returns when the grader is done with the child, or is gone
        os.kill(pid, signal.SIGKILL)
        control.send(str(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])).encode())


def _tried(step: Callable[[], None]) -> Callable[[], None]:
    """A kernel may lack what a library offers. Better to learn that once than in every child."""
    if (pid := os.fork()) == 0:
        try:
            step()
            os._exit(0)
        finally:
            os._exit(1)
    if os.waitpid(pid, 0)[1]:
        raise OSError("the kernel does not accept seccomp filters")
    return step


def _confine(isolation: str) -> list[Callable[[], None]]:
    """Confines this process, and returns the steps that are left to each child."""
    # As another user the child is already kept out, so there the filters are added if they exist.
    optional = (Exception,) if isolation == "user" else ()
    steps = []
    if isolation == "user":
        confine.give_to_nobody(os.getcwd())
    with suppress(*optional):
        steps.append(_tried(confine.compile_call_filter()))
    with suppress(*optional):
        confine.restrict_files(os.getcwd())
    return steps
