"""IPython, as the sandbox runs it for a notebook that needs more than plain Python."""

import ast
import sys
from collections.abc import Callable, Collection
from types import ModuleType
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magics import execution
from IPython.utils.text import SList
from traitlets.config import Config

from grader.run.replay import LAZY_ANNOTATIONS, Replay, cell_id
from grader.sandbox.cells import cell_failure

# Loads what IPython and Matplotlib import late, since nothing new can be imported once confined.
_WARM_UP = {
    "IPython": ["%time 1", "%%capture\n%prun 1", "%timeit 1", "len?", "import asyncio"],
    "matplotlib": [
        "import io, pylab, mpl_toolkits.mplot3d",
        "%matplotlib inline",
        "pylab.title('$x$'); pylab.colorbar(pylab.imshow([[1]])); pylab.savefig(io.BytesIO())",
    ],
    "nbformat": ["import nbformat; nbformat.reads(nbformat.writes(nbformat.v4.new_notebook()), 4)"],
}


class _Compiler(CachingCompiler):
    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return cell_id(raw_code)


class Shell(InteractiveShell):
    """Shows nothing and starts no program. It asks before each statement whether to run it."""

    compiler_class = _Compiler
    replay = Replay()
    _failure: list[Any] | None = None
    _line = 0
    may_run: Callable[[str, bool], bool] = staticmethod(lambda statement, is_plain: True)

    def start_notebook(self, module: ModuleType) -> None:
        self.user_module, self.user_ns = self.prepare_user_module(module)  # type: ignore[no-untyped-call]
        self.init_user_ns()  # type: ignore[no-untyped-call]
        self.execution_count = 1
        self.history_manager.reset(new_session=False)  # type: ignore[union-attr]
        self.compile.reset_compiler_flags()
        self.compile.flags |= LAZY_ANNOTATIONS

    def run_saved_cell(self, source: str) -> list[Any] | None:
        """If the cell fails: the line of its first statement not to run, and a Failure's fields."""
        self._failure, self._line = None, 0
        if self.may_run(cell_id(source), True):
            self.run_cell(source, store_history=True)  # type: ignore[no-untyped-call]
        return self._failure

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> bool:
        has_failed = False
        for node in nodelist:
            if cell_name == self.replay.cell:
                self._line = node.lineno
            if self.may_run(f"{cell_name}:{node.lineno}:{node.col_offset}", _is_plain(node)):
                shown = interactivity if node is nodelist[-1] else "none"
                failed = await super().run_ast_nodes([node], cell_name, shown, compiler, result)
            else:
                failed = True
            has_failed |= failed
            if failed and self.replay.cell not in self.replay.forced:
                break
        return has_failed

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        if error is not None:
            failure = cell_failure(error, self.replay)
            self._failure = self._failure or [self._line, failure]

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}  # formatting a traceback takes longer than grading a notebook

    def getoutput(self, cmd: str, *args: Any, **kwargs: Any) -> Any:
        """As in a kernel, a command that fails does not end its cell."""
        self.replay.note_obstacle(f"the command `{cmd[:60]}` was not run")
        return SList()

    def system(self, cmd: str) -> None:
        self.getoutput(cmd)

    def enable_matplotlib(self, gui: Any = None) -> Any:
        """The student's kernel may have a backend that we lack, as in `%matplotlib widget`."""
        if sys.platform == "emscripten":  # which has only an imitation
            return None, "inline"
        return super().enable_matplotlib("inline")  # type: ignore[no-untyped-call]

    def enable_gui(self, gui: Any = None) -> None:
        pass


def _is_plain(node: ast.stmt) -> bool:
    """A definition, an import, or an assignment without calls."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return not any(isinstance(part, ast.Call) for part in ast.walk(node))
    return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def make_shell(libraries: Collection[str]) -> Any:
    # `%timeit` would repeat its statement for seconds. Each of its timings gets one run instead.
    timed = execution.Timer.timeit
    execution.Timer.timeit = lambda timer, number=1: (timed(timer, 1) + 1e-6) * number  # type: ignore
    shell: Any = Shell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.display_formatter.active_types = ["text/plain"]  # so that no figure is rendered
    for library in libraries:
        for cell in _WARM_UP[library]:
            shell.run_cell(cell)
    return shell
