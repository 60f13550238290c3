"""Keeps an earlier notebook's scratch cells from touching the student's kernel and files."""

import io
import logging
import os
import random
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np

from grader.live.kernel import in_colab, nothing_displayed, running_shell

# These may define something. The others only show things, or act on the kernel or its cells.
_DEFINING_MAGICS = {"capture", "env", "file", "prun", "pylab", "run", "time", "writefile"}
_COLAB_DIALOGS = ("drive.flush_and_unmount", "drive.mount", "files.download", "files.upload")


@contextmanager
def sheltered(module: ModuleType, files: Mapping[str, bytes]) -> Iterator[None]:
    """Inside the block, cells run in `module`, in a spare folder that holds `files`."""
    with ExitStack() as undo:
        _move_to_a_spare_folder(files, undo)
        _keep_settings(undo)
        undo.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = module
        undo.enter_context(mock.patch("builtins.input", side_effect=EOFError))
        for name in ("sys.breakpointhook", "pdb.set_trace", "os.system"):
            undo.enter_context(mock.patch(name, return_value=0))
        for name in _COLAB_DIALOGS if in_colab() else ():
            undo.enter_context(mock.patch(f"google.colab.{name}", return_value={}))
        if shell := running_shell():
            _lend(shell, module, undo)
        yield


def _move_to_a_spare_folder(files: Mapping[str, bytes], undo: ExitStack) -> None:
    folder = undo.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    for name, data in files.items():
        Path(folder, name).write_bytes(data)
    undo.enter_context(mock.patch.object(sys, "path", [folder, *sys.path]))
    undo.callback(os.chdir, os.getcwd())
    os.chdir(folder)
    sparing = partial(_open_sparing, io.open, folder)
    for name in ("builtins.open", "io.open"):
        undo.enter_context(mock.patch(name, sparing))


def _open_sparing(
    real_open: Any, spare: str, file: Any, mode: str = "r", *args: Any, **kwargs: Any
) -> Any:
    """A file that would be overwritten by its full path is written in the spare folder instead."""
    is_written = isinstance(file, str | Path) and ("w" in mode or "a" in mode)
    # A module imported meanwhile may hold on to this function after the folder is gone.
    if is_written and os.path.isfile(file) and os.path.isdir(spare):
        is_spare = Path(spare).resolve() in Path(file).resolve().parents
        file = file if is_spare else Path(spare, Path(file).name)
    return real_open(file, mode, *args, **kwargs)


def _keep_settings(undo: ExitStack) -> None:
    undo.enter_context(np.printoptions())
    undo.enter_context(mock.patch.dict(os.environ))
    undo.callback(np.random.set_state, np.random.get_state())
    undo.callback(random.setstate, random.getstate())
    undo.enter_context(mock.patch.object(logging.root, "handlers", []))
    undo.callback(logging.root.setLevel, logging.root.level)
    if matplotlib := sys.modules.get("matplotlib"):
        undo.enter_context(matplotlib.rc_context())
    else:
        undo.callback(_reset_plot_style)


def _reset_plot_style() -> None:
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.rc_file_defaults()


def _lend(shell: Any, module: ModuleType, undo: ExitStack) -> None:
    """Magics then act on `module`. Errors, commands, output and `exit` come to nothing."""
    line_magic = partial(_if_defining, partial(shell.run_line_magic, _stack_depth=2))
    cell_magic = partial(_if_defining, shell.run_cell_magic)
    undo.enter_context(
        mock.patch.multiple(shell, run_line_magic=line_magic, run_cell_magic=cell_magic)
    )
    undo.enter_context(nothing_displayed())
    for method in ("showtraceback", "showsyntaxerror", "system", "getoutput", "ask_exit"):
        undo.enter_context(mock.patch.object(shell, method, create=True))
    for method in ("publish", "clear_output"):
        undo.enter_context(mock.patch.object(shell.display_pub, method))
    undo.enter_context(mock.patch("IPython.core.page.page"))  # `%prun` would open the pager
    undo.callback(setattr, shell.displayhook, "exec_result", shell.displayhook.exec_result)
    undo.callback(setattr, shell, "user_ns", shell.user_ns)
    undo.callback(setattr, shell, "user_module", shell.user_module)
    shell.user_module, shell.user_ns = module, vars(module)
    vars(module)["get_ipython"] = shell.get_ipython


def _if_defining(run_magic: Any, name: str, *args: Any) -> Any:
    return run_magic(name, *args) if name in _DEFINING_MAGICS else None
