"""`@demo`: run a lesson's demonstration once the functions that it uses pass their checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from grader.base.browser import ELSEWHERE, NotInBrowser, SlowInBrowser
from grader.base.verdicts import InputError
from grader.course.installed import load_course
from grader.course.keygen import PRACTICE_SEED
from grader.diagnose.wording import listed
from grader.judge.scoring import Judge
from grader.live.earlier import advice_on_earlier, borrowed
from grader.live.kernel import KernelAnswers
from grader.live.returning import RUN_ABOVE
from grader.live.showing import Note, show_notes
from grader.run.reach import Namespace, references


@dataclass(frozen=True, order=True)
class Waiting:
    """What a demo's name holds until it has run."""

    name: str
    runs_elsewhere: bool = False  # it never will in this browser


def demo(function: Callable[[], Any]) -> Any:
    """Run the function now, or say what it waits for. Its name then holds what it returned."""
    waiting, namespace = Waiting(function.__name__), function.__globals__
    functions, demos = _awaited(function)
    if lacking := [it.name for it in demos if it.runs_elsewhere]:
        return _send_elsewhere(waiting.name, f"It builds on the demo `{lacking[0]}` above.")
    if functions or demos:
        awaited = [f"`{it}`" for it in functions] + [f"the demo `{it.name}` above" for it in demos]
        advice = _advice(functions, namespace)
        show_notes(Note("todo", "This demo waits for", f"{listed(awaited, 8)}. {advice}"))
        return waiting
    namespace.setdefault(waiting.name, waiting)  # if it is interrupted, later demos wait for it
    try:
        return function()
    except NotInBrowser as error:
        return _send_elsewhere(waiting.name, str(error))
    except SlowInBrowser as error:
        show_notes(Note("todo", "This demo is slow in a browser.", str(error)))
    except InputError as error:
        show_notes(Note("blocked", "This demo cannot run.", str(error)))
    return waiting


def _send_elsewhere(name: str, reason: str) -> Waiting:
    show_notes(
        Note("todo", "This demo does not run in a browser.", f"{reason} To see it, {ELSEWHERE}.")
    )
    return Waiting(name, runs_elsewhere=True)


def _advice(functions: list[str], namespace: Namespace) -> str:
    if earlier := advice_on_earlier(functions, namespace):
        return f"{earlier} After that, run this cell."
    if any(name not in namespace for name in functions):
        return f"Not all of the cells above have been run. {RUN_ABOVE}"
    return "Run this cell again when that is done."


def _awaited(function: Callable[[], Any]) -> tuple[list[str], list[Waiting]]:
    """The course's functions and the demos that it uses, and that are not ready."""
    course, namespace = load_course(), function.__globals__
    found = references(function).names
    used = {name for _, name in found}
    judge, earlier = (
        Judge(course, PRACTICE_SEED, KernelAnswers(namespace, course)),
        borrowed(namespace),
    )

    def is_ready(name: str) -> bool:
        if name in earlier or name not in namespace or not course.functions[name].is_task:
            return earlier.get(name, name in namespace)
        return judge.result(name).passed

    tasks = [name for name in course.functions if name in used and not is_ready(name)]
    demos = {value for space, name in found if isinstance(value := space.get(name), Waiting)}
    return tasks, sorted(it for it in demos if it.name != function.__name__)
