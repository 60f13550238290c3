"""The student's process: loads a notebook, then calls its functions on request."""

import builtins
import importlib
import io
import marshal
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from types import CodeType, ModuleType
from typing import IO, Any, NoReturn

import numpy as np

from grader.base.bytecode import load_code
from grader.base.folders import BUILT_IN
from grader.base.wire import Call, CallRefused, pack, receive, send, unpack
from grader.run.calls import is_stub, quietly
from grader.run.libraries import Blank, guarded_imports
from grader.run.replay import Replay, cell_id
from grader.run.stand_ins import Contract, StandIn
from grader.run.workspace import Workspace
from grader.sandbox import no_plots
from grader.sandbox.cells import cell_failure, is_lack_of_ipython

# Slow to load, so a process has one only if its notebook needs it. By the names that import it.
ON_DEMAND = {"IPython": "IPython", "nbformat": "nbformat"}
ON_DEMAND |= dict.fromkeys(no_plots.NAMES, "matplotlib")
STEPWISE = "IPython's history"  # asked for like a library, so that IPython runs every cell

_EXERCISE = """
import math
import numpy as np

def f(x):
    keep = np.tril(np.ones((3, 3), dtype=bool)) & (np.arange(3) < 2) | ~np.eye(3, dtype=bool)
    for y in (x, x.astype(np.float32)):
        y = np.where(keep == 1, np.exp(y - y.max(-1, keepdims=True)), -1e9) / np.sqrt(y.var())
        y = np.tanh(y**2) * np.sin(y) + np.cos(np.einsum("bij,bjk->bik", x, x.T.T @ x))
        y = np.concatenate(np.split(np.moveaxis(y, 0, 1), 3)).reshape(-1, 3)[np.arange(2)]
        y += np.vectorize(math.erf)(y) * np.std(y, -1, keepdims=True) + np.dot(y, np.triu(x[0]))
    return np.stack([np.sum(y, 0), np.mean(y, 0), np.max(y, 0)]), np.zeros_like(y)
"""


def _nothing() -> None:
    pass


class Child:
    """A compiled cell runs as plain Python. One that comes as text needs the `shell`."""

    def __init__(
        self,
        requests: IO[bytes],
        replies: IO[bytes],
        shell: Any = None,
        before_reply: Callable[[], None] = _nothing,
    ) -> None:
        self._requests, self._replies, self._shell = requests, replies, shell
        self._before_reply = before_reply

    def serve(self) -> None:
        self._say("ready", os.getpid())
        while True:
            command, *arguments = unpack(receive(self._requests))
            method = self._load if command == "load" else getattr(self._workspace, command)
            plots, result = no_plots.uses, method(*arguments)
            if command == "run" and no_plots.uses > plots:
                result[1].append("matplotlib")
            self._say("done", [result, self._replay.obstacles])

    def find_spec(self, name: str, *details: object) -> None:
        """As the last of Python's import finders, it hears of each library that is lacking."""
        if name in ON_DEMAND:
            self._need(ON_DEMAND[name])

    def _say(self, kind: str, content: Any) -> None:
        self._before_reply()
        send(self._replies, pack([kind, content]))

    def _need(self, library: str) -> NoReturn:
        self._say("need", library)
        os._exit(0)

    def _load(
        self,
        notebooks: list[tuple[list[str], list[Any]]],
        signatures: bytes,
        from_reference: list[str],
        forced: list[str],
        unused: list[list[str]],
        dropped: list[str],
        only_plain: bool,
    ) -> Any:
        """Each notebook comes with the functions that it lends; the last is the one to grade."""
        contracts = {name: Contract(*each) for name, each in unpack(signatures).items()}
        replay = self._replay = Replay(forced)
        failures, namespace = {}, dict[str, Any]()
        self._workspace = Workspace(namespace, contracts, self._ask)
        if self._shell:
            self._shell.replay = replay
            self._shell.may_run = partial(self._may_run, set(dropped), only_plain)
        with replay.cheap_course_calls(), guarded_imports(partial(self._library, unused)):
            for names, cells in notebooks:
                sys.modules["__main__"] = module = ModuleType("__main__")
                # As in a kernel, an earlier lab's `np.seterr` and warning filters end with it.
                with quietly(sys.maxsize) if names else nullcontext():
                    failures = self._run_cells(cells, module, replay)
                namespace = vars(module)
                namespace.update(replay.earlier | namespace)
                for name in names:
                    if name in from_reference or name not in namespace or is_stub(namespace[name]):
                        namespace[name] = StandIn(name, contracts[name], self._ask)
                    replay.earlier[name] = namespace[name]
        self._workspace.namespace = namespace
        return [{name: self._workspace.state(name) for name in contracts}, failures]

    def _run_cells(self, cells: list[Any], module: ModuleType, replay: Replay) -> dict[str, Any]:
        failures = {}
        if self._shell:
            self._shell.start_notebook(module)
        for cell in cells:
            sys.path_importer_cache.pop(os.getcwd(), None)  # a cell may just have written a module
            plots = no_plots.uses
            if isinstance(cell, str):
                replay.cell = cell_id(cell)
                failure = self._shell.run_saved_cell(cell)
            else:
                failure = self._run_plain(load_code(cell), module)
            if failure:
                failures[replay.cell] = failure
                if no_plots.uses > plots:
                    replay.note_obstacle(no_plots.OBSTACLE)
        return failures

    def _run_plain(self, code: CodeType, module: ModuleType) -> list[Any] | None:
        """If the cell fails: the line that it had reached, and a Failure's fields."""
        replay, failure = self._replay, None
        replay.cell = code.co_filename
        try:
            exec(code, vars(module))
        except BaseException as error:
            line = list(traceback.walk_tb(error.__traceback__))[1][1] or 0
            if is_lack_of_ipython(error, code, line):
                self._need(STEPWISE)
            failure = [line, cell_failure(error, replay)]
            if replay.cell in replay.obstacles and not self._shell:
                self._need("IPython")  # whose process has more of the standard library loaded
        if self._shell:
            self._shell.events.trigger("post_execute")  # which closes the cell's figures
        return failure

    def _may_run(
        self, dropped: Collection[str], only_plain: bool, statement: str, is_plain: bool
    ) -> bool:
        """Says which statement is next, so that one which hangs or crashes can be dropped."""
        if statement in dropped or (only_plain and not is_plain):
            return False
        self._say("next", [statement, self._shell.replay.cell])
        receive(self._requests)
        return True

    def _library(self, unused: list[list[str]], library: str) -> Blank | None:
        """The student's kernel may have had it, or not."""
        replay = self._replay
        if [replay.cell, library] in unused:
            return self._workspace.blank(library)
        replay.note_obstacle(f"it imports `{library}`, which the grader does not have")
        return self._workspace.blank(library) if replay.cell in replay.forced else None

    def _ask(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        call = Call()
        self._say("ask", [name, call.pack_arguments([list(args), kwargs])])
        value, failure = call.unpack_result(receive(self._requests))
        if not failure:
            return value
        kind, text = failure
        if kind == CallRefused.__name__:
            raise CallRefused(f"The reference's `{name}` cannot take this call: {text}.")
        raise getattr(builtins, kind, type(kind, (ValueError,), {}))(text)


def prepare(libraries: Collection[str]) -> Any:
    """Imports all that a notebook may import, and returns a shell if there are `libraries`."""
    for package in map(importlib.import_module, ["grader.kit", "grader.probes"]):
        for module in pkgutil.iter_modules(package.__path__):
            importlib.import_module(f"{package.__name__}.{module.name}")
    if BUILT_IN.name in sys.modules:
        raise ImportError("a module in the course's kit or probes folder imports the solutions")
    sys.modules["tqdm.notebook"] = importlib.import_module("tqdm.std")  # its widgets need a browser
    sys.dont_write_bytecode = True
    if not libraries:
        return None
    from grader.sandbox.shell import make_shell

    return make_shell(libraries)


def rehearse() -> None:
    """Runs a made-up notebook. A first call is slow, and each child would pay for it again."""
    cell = marshal.dumps(compile(_EXERCISE, "<cell>", "exec"))
    signatures = pack({"g": [["x"], {}], "f": [["x"], {}]})
    load = ["load", [[[], [cell]]], signatures, [], [], [], [], False]
    run = ["run", "f", [pack([None, [np.ones((2, 3, 3))]])] * 3, ["g"], 1000]
    requests = io.BytesIO()
    for command in [load, run] * 5:
        send(requests, pack(command))
    requests.seek(0)
    with suppress(EOFError):
        Child(requests, io.BytesIO()).serve()


def serve(
    requests: IO[bytes], replies: IO[bytes], shell: Any, before_reply: Callable[[], None] = _nothing
) -> None:
    child = Child(requests, replies, shell, before_reply)
    sys.path[:] = [*standard_library(), os.getcwd()]
    sys.meta_path.append(child)
    child.serve()


def standard_library() -> list[str]:
    """The entries of the import path that hold it."""
    home = os.path.dirname(pkgutil.__file__)  # a frozen module, such as os, may name another place
    extensions = ("lib-dynload", "DLLs")
    return [entry for entry in sys.path if entry == home or os.path.basename(entry) in extensions]


def silence_standard_streams() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """For requests and replies. What the student's code writes to them goes nowhere."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    silence_standard_streams()
    return streams


def main() -> None:
    """Without isolation: a fresh interpreter that talks over its standard streams."""
    serve(*take_standard_streams(), prepare(sys.argv[1:]))
