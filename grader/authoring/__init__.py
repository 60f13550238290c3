"""What a lab's author writes: cases, tasks, mistakes, exercises and questions."""

import keyword
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from string import ascii_lowercase
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

from grader.arrays import Array, Rng
from grader.base.verdicts import InputError

# Another answer to a task: a whole body, or pieces of text to replace in the task's `base`.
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


class Mistake:
    """A wrong answer known by name. Each rewrite is one way of making it."""

    def __init__(self, id: str, message: str, *rewrites: Rewrite) -> None:
        _require(bool(rewrites), "A Mistake takes an id, a message, and at least one wrong answer.")
        self.id = id
        self.message = message
        self.rewrites = rewrites


class BrokenRule(BaseException):
    """What a probe raises when an answer's method is not allowed. No answer can swallow it."""

    def __init__(self, id: str, message: str) -> None:
        super().__init__(message)
        self.id = id


@dataclass(frozen=True)
class Question:
    """A concept question. Each choice comes with the reason why it is right or wrong."""

    text: str
    choices: Mapping[str, str]
    answer: str  # "a" for the first choice, "b" for the second, ...

    def __post_init__(self) -> None:
        is_choice = self.answer in list(ascii_lowercase[: len(self.choices)])
        _require(is_choice, f"The answer to {self.text!r} is the letter of none of its choices.")


@dataclass(frozen=True)
class Count:
    """An exercise whose answer is a number. Each known wrong number comes with its cause."""

    text: str
    answer: float
    why: str  # the working, shown once the answer is right
    wrong: Mapping[float, str] = field(default_factory=dict)
    within: float = 0  # the share by which a number may be off, such as 0.05

    def __post_init__(self) -> None:
        are_numbers = all(type(each) in (int, float) for each in [self.answer, *self.wrong])
        _require(are_numbers, "A Count's answer and the keys of its `wrong` must be plain numbers.")
        # As floats, since a count of operations can be too large for the integers of a stored key.
        object.__setattr__(self, "answer", float(self.answer))
        object.__setattr__(self, "wrong", {float(it): why for it, why in self.wrong.items()})
        for number in self.wrong:
            _require(not self.is_near(number, self.answer), f"{number:g} is both right and wrong.")

    def is_near(self, number: float, known: float) -> bool:
        return abs(number - known) <= max(self.within, 1e-12) * abs(known)


Exercise: TypeAlias = Question | Count


@dataclass(frozen=True)
class Written:
    """A question that students answer in their own words, and that a person marks."""

    prompt: str  # Markdown
    note: str  # a model answer, or what to look for; empty in a hand-out's course


@dataclass(frozen=True)
class Task:
    """One function that students write. A file in a lab's folder holds one, named `task`."""

    function: Callable[..., Any]  # the reference; its docstring is the contract
    _: KW_ONLY
    points: float  # 0 makes it an extra, without which the lab is still complete
    minutes: int
    returns: Mapping[str, str]
    hints: Sequence[str]
    checks: Callable[[Rng], Checks]
    base: str = ""  # the body of a right answer that rewrites start from; never shown
    variants: Sequence[Rewrite] = ()
    mistakes: Sequence[Mistake] = ()
    also_right: Sequence[Rewrite] = ()
    equivalents: Mapping[str, str] = field(default_factory=dict)
    allows_float32: bool = True

    def __post_init__(self) -> None:
        _require(isinstance(self.function, FunctionType), "A Task takes its function first.")
        is_number = type(self.points) in (int, float) and self.points >= 0
        _require(is_number, "`points` must be a number, 0 or more.")
        _require(isinstance(self.returns, Mapping), '`returns` must be a dict: {"y": "B T D"}.')
        _require(callable(self.checks), "`checks` must be a function that takes an rng.")
        for name in ("hints", "variants", "mistakes", "also_right"):
            _require(isinstance(getattr(self, name), list | tuple), f"`{name}` must be a list.")


@dataclass(frozen=True)
class Lab:
    """One notebook. Functions of the `reference` modules that are not tasks are given in it."""

    slug: str
    title: str
    reference: Sequence[ModuleType] = ()
    quiz: Sequence[Question] = ()
    independent_of: Sequence[str] = ()  # earlier labs that a student may have skipped
    outlines: Sequence[str] = ()  # earlier labs whose answers its given code shows in outline
    exercises: Mapping[str, Exercise] = field(default_factory=dict)  # by id, for `%exercise`
    questions: Mapping[str, Written] = field(default_factory=dict)  # by id, for `%question`
    optional: bool = False  # students may skip it, and no later lab uses its functions
    requires: Sequence[str] = ()  # libraries for its demos that attnlab lacks, as pip takes them

    def __post_init__(self) -> None:
        is_slug = re.fullmatch(r"[a-z][a-z0-9_-]*", self.slug) and isinstance(self.title, str)
        _require(bool(is_slug), 'A Lab takes a lower-case word and a title: Lab("rope", "RoPE").')
        are_modules = isinstance(self.reference, list | tuple) and all(
            isinstance(each, ModuleType) for each in self.reference
        )
        _require(are_modules, "`reference` must be a list of modules.")
        ids, packages = 'lab ids, such as ["02"]', 'packages, such as ["scipy>=1.11"]'
        for name, what in (("independent_of", ids), ("outlines", ids), ("requires", packages)):
            texts = getattr(self, name)
            are_texts = not isinstance(texts, str) and all(isinstance(it, str) for it in texts)
            _require(are_texts, f"`{name}` must be a list of {what}.")
        for name, kind in (("exercises", Exercise), ("questions", Written)):
            held = getattr(self, name)
            fits = isinstance(held, Mapping) and all(isinstance(it, kind) for it in held.values())
            example = "Written" if kind is Written else "Count"
            _require(fits, f'`{name}` must be a dict by id: {{"my_id": {example}(...)}}.')
            for id in held:
                is_id = re.fullmatch(r"(?!(q\d+|lab|total|late)$)[a-z][a-z0-9_]*", str(id))
                advice = "Use lower-case words and underscores, as in why_scale."
                _require(bool(is_id) and not keyword.iskeyword(id), f"{id!r} is no id. {advice}")


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)
