"""Sets up the kernel, before its first cell."""

import builtins
import gc
import os
import sys
import time
from importlib import import_module
from types import ModuleType
from typing import Any

from grader.base.browser import ELSEWHERE
from grader.live.returning import watch_for_name_errors

_NO_PIP = (
    "Nothing can be installed here. This site has NumPy and the grader, which is all that the "
    f"tasks need. For other libraries, {ELSEWHERE}."
)


def start() -> None:
    _replace_installer()
    shell = import_module("pyodide_kernel").ipython_shell
    shell.Completer.use_jedi = False  # it is left out; IPython completes names without it
    shell.system = shell.getoutput = _no_shell
    vars(time)["sleep"] = _sleep
    _import_from_the_folder_last(shell)
    _let_stop_end_a_prompt(shell)
    watch_for_name_errors()
    import_module("grader.live.checking")  # while the student reads
    gc.freeze()  # or checks would search all that is loaded for garbage


def _import_from_the_folder_last(shell: Any) -> None:
    """Each look into the student's folder waits for the page.

    The folder's date never changes, so Python would miss a module that was added after a look.
    """
    sys.path.append(sys.path.pop(sys.path.index("")))
    shell.events.register("pre_run_cell", lambda _: sys.path_importer_cache.pop(os.getcwd(), None))


def _let_stop_end_a_prompt(shell: Any) -> None:
    """The stop button gives an empty answer, on which no code may act."""
    pyodide = import_module("pyodide_js")

    def ask(prompt: object = "") -> Any:
        try:
            answer = shell.input(str(prompt))
            pyodide.checkInterrupt()
        except KeyboardInterrupt:
            if sys._getframe(1).f_globals.get("__name__") == "cmd":
                raise EOFError from None  # ends a debugger, which would otherwise ask again
            raise
        return answer

    shell.events.register("pre_run_cell", lambda _: vars(builtins).update(input=ask))


def _replace_installer() -> None:
    """The kernel sets options of `piplite`, and asks it for the code that `%pip` stands for."""

    async def get_transformed_code(arguments: list[str]) -> str:
        return f"print({_NO_PIP!r})"

    piplite = sys.modules["piplite"] = ModuleType("piplite")
    for name in ("piplite", "cli"):
        vars(piplite)[name] = sys.modules[f"piplite.{name}"] = ModuleType(f"piplite.{name}")
    piplite.cli.get_transformed_code = get_transformed_code


def _sleep(seconds: float) -> None:
    """Pyodide's own leaves Python meanwhile, so the stop button and time limits cannot end it."""
    due = time.monotonic() + seconds
    while time.monotonic() < due:
        pass


def _no_shell(command: str, **options: object) -> None:
    print(_NO_PIP if "pip" in command else "A browser cannot run a command that begins with `!`.")
