"""Advice below an error that comes of a restart, a cell not yet run, or a lacking library."""

import re
import sys
from typing import Any

import grader

RUN_ABOVE = "In JupyterLab, choose Run All Above Selected Cell in the Run menu."


def watch_for_name_errors() -> None:
    """Quick to call, since every kernel that `attnlab start` leads to begins with it."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell and _advise not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _advise)


def _advise(result: Any) -> None:
    error = result and result.error_in_exec
    if isinstance(error, NameError) and error.name:
        _advise_on_name(error.name, result.info.raw_cell)
    elif isinstance(error, ModuleNotFoundError) and error.name:
        _advise_on_library(error.name.partition(".")[0])


def _advise_on_library(name: str) -> None:
    from grader.base.browser import ELSEWHERE, IN_BROWSER
    from grader.live.showing import Note, show_notes

    is_for_plots = name in ("matplotlib", "mpl_toolkits", "pylab")
    if not IN_BROWSER:
        if is_for_plots:
            advice = "For plots of your own, run `%pip install matplotlib` in a cell, once."
            show_notes(Note("todo", "The lessons draw without Matplotlib.", advice))
        return
    advice = "The labs need only NumPy. If it is a file of yours, upload it beside this notebook."
    if is_for_plots:
        advice = (
            "Take out the import, and plot as the demos do: `from grader.kit import draw`, then "
            '`draw.lines({"name": (x, y)}).show()` or `draw.heatmap(table).show()`. '
            f"To use Matplotlib, {ELSEWHERE}."
        )
    show_notes(Note("todo", f"There is no `{name}` in the browser.", advice))


def _advise_on_name(name: str, cell: str) -> None:
    from grader.base.verdicts import InputError
    from grader.course.installed import load_course
    from grader.live.earlier import advice_on_earlier
    from grader.live.kernel import running_shell
    from grader.live.showing import Note, show_notes

    namespace = running_shell().user_ns
    try:
        is_taught = name in load_course().functions
    except InputError:
        return
    if "check" not in namespace and (is_taught or name in (*grader.__all__, "np", "math")):
        advice = f"After a restart, Python has forgotten all that ran before. {RUN_ABOVE}"
    elif is_taught and (earlier := advice_on_earlier([name], namespace)):
        advice = earlier
    elif is_taught or re.match(r"\s*@demo\b", cell):
        advice = f"If a cell above defines it, run that first. {RUN_ABOVE}"
    else:
        return
    show_notes(Note("todo", f"`{name}` is not defined yet.", advice))
