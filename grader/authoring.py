"""What a lab's author writes: cases, tasks, mistakes and quiz questions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, TypeAlias

from grader.arrays import Array, Rng

# A rewrite of a reference function: pieces of its text to replace, or a whole new body.
Rewrite: TypeAlias = Mapping[str, str] | str


class Case:
    """One call of a task's function. The arguments are passed by position."""

    def __init__(
        self,
        *args: Any,
        note: str = "",
        rtol: float = 1e-4,
        atol: float = 1e-4,
        ignore: Array | None = None,
        call: Callable[..., Any] | None = None,
        measure: Callable[..., Mapping[str, Any]] | None = None,
        within: Mapping[str, float] | None = None,
        expect: Mapping[str, Any] | None = None,
    ) -> None:
        self.args = args
        self.note = note
        self.rtol = rtol
        self.atol = atol
        self.ignore = ignore
        self.call = call
        self.measure = measure
        self.within = dict(within or {})
        self.expect = dict(expect or {})


Checks: TypeAlias = Mapping[str, Sequence[Case]]
DrawChecks: TypeAlias = Callable[[Rng], Checks]


class Mistake:
    """A wrong answer known by name. Each form is one way of making it."""

    def __init__(self, id: str, message: str, *forms: Rewrite) -> None:
        self.id = id
        self.message = message
        self.forms = forms


@dataclass(frozen=True)
class Question:
    """A concept question. Each choice comes with the reason why it is right or wrong."""

    text: str
    choices: Mapping[str, str]
    answer: str  # "a" for the first choice, "b" for the second, ...


@dataclass(frozen=True)
class Task:
    name: str
    points: float
    minutes: int
    returns: Mapping[str, str]
    hints: Sequence[str]
    also_right: Sequence[Rewrite]
    allows_float32: bool
    draw_checks: DrawChecks


@dataclass
class Lab:
    """A lab. Functions of its reference modules that are not tasks are given to the student."""

    id: str
    slug: str
    title: str
    reference: Sequence[ModuleType]
    quiz: Sequence[Question] = ()
    independent_of: Sequence[str] = ()  # earlier labs that a student may have skipped
    tasks: dict[str, Task] = field(default_factory=dict)

    def task(
        self,
        function: Callable[..., Any],
        *,
        points: float,
        minutes: int,
        returns: Mapping[str, str],
        hints: Sequence[str],
        also_right: Sequence[Rewrite] = (),
        allows_float32: bool = True,
    ) -> Callable[[DrawChecks], DrawChecks]:
        """Make `function` a task, checked by the cases that the decorated function draws."""

        def register(draw_checks: DrawChecks) -> DrawChecks:
            name = function.__name__
            self.tasks[name] = Task(
                name, points, minutes, returns, hints, also_right, allows_float32, draw_checks
            )
            return draw_checks

        return register
