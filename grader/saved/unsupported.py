"""Failures that WebAssembly itself may have caused. They give no grade, rather than a wrong one."""

import re
import sys

import numpy as np

from grader.judge.scoring import Result
from grader.run.limits import TOO_DEEP
from grader.run.outcome import Failure
from grader.sandbox import no_plots
from grader.saved.process import SavedAnswers

_NARROW_INTEGER = re.compile(
    r"'int64'\) to dtype\('int32|for int32$|int32'$|C (long|int|ssize_t)|index-sized"
)
_REFUSALS = ("OverflowError", "TypeError", "ValueError")
_NUMPY_NAME = re.compile(r"(?:^module 'numpy' has no attribute '|^`np\.)(\w+)")
_NEEDS_TRAPS = re.compile(r"except\b.*\b(FloatingPointError|RuntimeWarning)|record=True")
_LONG_FLOATS = re.compile(r"\b(longdouble|float128)\b")


def why_unsupported(result: Result, source: str, notebook: SavedAnswers) -> str:
    """For a task that did not pass, or "". `source` is the student's code for it."""
    trial = result.trial
    outcomes = trial.attempt.outcomes if trial and trial.attempt else []
    failures = [each.failure for each in outcomes if each.failure]
    for library in trial.libraries if trial else ():
        is_lacking = library in no_plots.NAMES or library in sys.stdlib_module_names
        if is_lacking and failures:
            return f"it uses `{library}`, which is not there"
    if trial and not trial.attempt and str(trial.outcome) == TOO_DEEP:
        return "it recurses deeper than the stack allows there"
    if trial and _NEEDS_TRAPS.search(source):
        return "it relies on floating-point errors, which are never raised there"
    if trial and _LONG_FLOATS.search(source):
        return "it uses `np.longdouble`, whose `exp` and powers have only a float64's range there"
    is_undefined = source and notebook.state(result.name) == "missing"
    if is_undefined or any(each.kind == "NameError" for each in failures):  # a cell ended early?
        if no_plots.OBSTACLE in notebook.obstacles.values():
            return "it may depend on a cell that plots, and Matplotlib is not there"
        failures += notebook.cell_failures
    return next(filter(None, map(_cause, failures)), "")


def _cause(failure: Failure) -> str:
    said = f"{failure.kind}: {failure.text.rstrip('.')}"
    if failure.kind in _REFUSALS and _NARROW_INTEGER.search(failure.text):
        return f"NumPy's integers have 32 bits there ({said})"
    if (named := _NUMPY_NAME.search(failure.text)) and named[1] in vars(np):
        return f"NumPy is newer there ({said})"
    return ""
