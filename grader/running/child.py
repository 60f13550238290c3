"""The student's process: loads a notebook, then calls its functions on request."""

import builtins
import importlib
import os
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from typing import IO, Any

import grader.probes
from grader.running.calls import call_each, is_stub
from grader.running.numpy_only import guarded_imports
from grader.running.stand_ins import StandIn, standing_in
from grader.running.workspace import Step, run_notebook
from grader.wire import Call, pack, receive, send, unpack


class Child:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        self._namespace: dict[str, Any] = {}

    def serve(self) -> None:
        self._say("ready", os.getpid())
        while True:
            command, *arguments = unpack(receive(self._requests))
            self._say(
                "done", self._load(*arguments) if command == "load" else self._run(*arguments)
            )

    def _say(self, kind: str, content: Any) -> None:
        send(self._replies, pack([kind, content]))

    def _load(
        self, notebooks: list[list[Any]], functions: list[str], earlier: list[str], announce: bool
    ) -> Any:
        """Each notebook starts from the course functions that those before it defined."""
        failures: dict[str, list[Any]] = {}
        defined: dict[str, Any] = {name: StandIn(name, self._ask) for name in earlier}
        for steps in notebooks:
            self._namespace = run_notebook(
                [Step(*step) for step in steps],
                defined,
                failures,
                lambda: self._say("step", None) if announce else None,
            )
            defined = {name: self._namespace[name] for name in functions if name in self._namespace}
        states = {name: self._state(name) for name in functions}
        for name in functions:
            self._namespace.setdefault(name, StandIn(name, self._ask))
        return [states, failures]

    def _state(self, name: str) -> str:
        value = self._namespace.get(name)
        if name not in self._namespace or (type(value) is StandIn and value.__name__ == name):
            return "missing"
        return "stub" if is_stub(value) else "written" if callable(value) else "not-a-function"

    def _run(
        self, name: str, requests: list[bytes], replaced: dict[str, list[str]], max_printed: int
    ) -> list[bytes]:
        with guarded_imports("__main__"), standing_in(self._namespace, replaced, self._ask):
            return call_each(self._namespace[name], requests, max_printed=max_printed)

    def _ask(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        call = Call()
        self._say("ask", [name, call.pack_arguments([list(args), kwargs])])
        value, failure = call.unpack_result(receive(self._requests))
        if failure:
            kind, text = failure
            raise getattr(builtins, kind, type(kind, (ValueError,), {}))(text)
        return value


def import_probes() -> None:
    for module in pkgutil.iter_modules(grader.probes.__path__):
        importlib.import_module(f"grader.probes.{module.name}")


def standard_library() -> list[str]:
    """The entries of the import path that hold it."""
    home = os.path.dirname(os.__file__)
    extensions = ("lib-dynload", "DLLs")
    return [entry for entry in sys.path if entry == home or os.path.basename(entry) in extensions]


def leave_only_standard_library() -> None:
    sys.path[:] = standard_library()


def silence_standard_streams() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)


def main() -> None:
    """The portable way in: a fresh interpreter that talks over its standard streams."""
    import threading

    import psutil

    def follow_parent(parent: psutil.Process) -> None:
        parent.wait()
        os._exit(1)

    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    threading.Thread(
        target=follow_parent, args=[psutil.Process(int(sys.argv[1]))], daemon=True
    ).start()
    import_probes()
    leave_only_standard_library()
    silence_standard_streams()
    Child(requests, replies).serve()
