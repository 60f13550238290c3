"""Judging an answer that is given as text, without a notebook."""

import linecache
import math
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from grader.base.verdicts import Verdict
from grader.course.authored import AuthoredCourse
from grader.course.model import Settings
from grader.diagnose.explain import explain
from grader.diagnose.lines import with_lines
from grader.judge.scoring import Judge
from grader.live.kernel import KernelAnswers
from grader.saved.grading import Grader

_FILE = "<answer>"


def define(code: str) -> dict[str, Any]:
    namespace = {"__name__": "__main__", "math": math, "np": np}
    linecache.cache[_FILE] = len(code), None, code.splitlines(keepends=True), _FILE  # as IPython
    exec(compile(code, _FILE, "exec"), namespace)
    return namespace


def judge_code(course: AuthoredCourse, seed: int, name: str, code: str) -> Verdict:
    """The reference supplies whatever the code calls and does not define."""
    return explain(Judge(course, seed, KernelAnswers(define(code), course)), name)


def judge_and_mark(course: AuthoredCourse, seed: int, name: str, code: str) -> Verdict:
    """The same with the suspect lines marked, as `check` does it."""
    judge = Judge(course, seed, KernelAnswers(define(code), course))
    return with_lines(explain(judge, name), judge)


def judge_saved(grader: Grader, name: str, code: str) -> Verdict:
    """The same in a student's process, under its limits."""
    script = f"import math\nimport numpy as np\n{code}".encode()
    lab = grader.course.functions[name].lab
    opened = Grader(grader.launcher, grader.seed, lab, Settings()).open(script, "answer.py", {})
    with closing(opened):
        return opened.settled(name)


def judge_wrapped(
    course: AuthoredCourse, seed: int, name: str, wrapper: Callable[..., Any]
) -> Verdict:
    """Judges `wrapper(reference, *args)`."""
    namespace = define(f"def {name}(*args, **kwargs):\n    return run(*args, **kwargs)")
    namespace["run"] = partial(wrapper, course.reference.function(name))
    return explain(Judge(course, seed, KernelAnswers(namespace, course)), name)


def map_arrays(change: Callable[[Any], Any], value: Any) -> Any:
    """Applies `change` to each array and number in any nesting."""
    if isinstance(value, Mapping):
        return {key: map_arrays(change, part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_arrays(change, part) for part in value)
    return change(value) if isinstance(value, np.ndarray | np.generic | int | float) else value
