"""Runs the authors' code, right or wrong, on a task's cases."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from grader.arrays import copied
from grader.base.wire import unpack
from grader.course.key import KeyCase, LazyList, graded_part
from grader.course.reference import Reference
from grader.run.calls import call, quietly
from grader.run.outcome import Outcome

Code = Mapping[str, str]  # the text of each function that differs from the reference, by name


class CaseRunner:
    """Runs many functions on one case, and unpacks the case and each distinct outcome once."""

    def __init__(self, case: KeyCase) -> None:
        self._case = case
        self._seen: dict[bytes, Outcome] = {}

    @cached_property
    def _request(self) -> Any:
        return unpack(self._case.request)

    def run(self, function: Callable[..., Any]) -> Outcome:
        with quietly() as tail:
            packed = call(function, copied(self._request), (), tail)
        if packed not in self._seen:
            self._seen[packed] = graded_part(self._case, Outcome.read(packed))
        return self._seen[packed]


def outcomes_of(
    reference: Reference, name: str, runners: Sequence[CaseRunner], code: Code, choices: list[Code]
) -> list[LazyList[Outcome]]:
    """The outcomes of `name` under `code`, for each of the `choices` of `also_right` answers.

    A choice is run only on the cases that call a function which it replaces. Most cases of a
    layer use ReLU, and there it does not matter which GELU is chosen.
    """
    choices = [{part: each[part] for part in each if part not in code} for each in choices]

    def always_run(choice: Code) -> LazyList[Outcome]:
        function = cache(lambda: reference.rewritten(name, {**code, **choice}))
        return LazyList(len(runners), lambda at: runners[at].run(function()))

    if not any(choices):
        return [always_run({})]
    called = {name}

    @cache
    def watched() -> Callable[..., Any]:
        function = reference.rewritten(name, code)
        parts = {part for each in choices for part in each} - {name}
        _note_calls(function.__globals__, parts, called)
        return function

    @cache
    def without_choice(at: int) -> tuple[Outcome, set[str]]:
        called.intersection_update({name})
        return runners[at].run(watched()), called.copy()

    def outcomes(choice: Code) -> LazyList[Outcome]:
        chosen = always_run(choice)

        def outcome(at: int) -> Outcome:
            usual, used = without_choice(at)
            return usual if used.isdisjoint(choice) else chosen[at]

        return LazyList(len(runners), outcome)

    return [outcomes(each) for at, each in enumerate(choices) if each not in choices[:at]]


def _note_calls(namespace: dict[str, Any], names: Collection[str], called: set[str]) -> None:
    """Makes each of the named functions add its name to `called`."""

    def noting(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(*args: Any, **kwargs: Any) -> Any:
            called.add(name)
            return function(*args, **kwargs)

        return noted

    namespace |= {name: noting(name, namespace[name]) for name in names if name in namespace}
