"""Runs a student's function with its values traced, replaced, or a line of it edited."""

import ast
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from grader.base.bytecode import dump_code
from grader.judge.answers import Answers, FunctionText
from grader.judge.attempt import Attempt, assess
from grader.run.outcome import Failure, Outcome
from grader.trace.edits import each_edit
from grader.trace.points import Traced, count_turns
from grader.trace.recorder import TooLong
from grader.trace.summary import Summary

_SECONDS = 0.12  # of processor time in the student's code, for all experiments on one answer
_SECONDS_FOR_A_LAST_RUN = 0.03

Place = tuple[int, int]  # a function's position among the texts, and a line of its cell


class Seen(NamedTuple):
    """What one point gave in one run."""

    turns: int
    times: list[int]  # these two are of its first few values
    first: list[Summary | None]
    joined: Summary | None  # of all its values, one after another


class Trace(NamedTuple):
    outcomes: list[Outcome]
    right: list[bool]  # for each of those
    seen: dict[int, Seen]
    raised_at: int | None
    changed_at: int | None
    values: list[Any]  # of the point that was asked for

    @property
    def is_cut_short(self) -> bool:
        return any(it.failure and it.failure.kind == TooLong.__name__ for it in self.outcomes)


class Experiments:
    def __init__(
        self,
        attempt: Attempt,
        answers: Answers,
        replaced: Collection[str],
        texts: Sequence[FunctionText | None],
    ) -> None:
        self.attempt, self._answers, self._replaced = attempt, answers, list(replaced)
        self._spent = 0.0
        self._slots = [at for at, text in enumerate(texts) if text and definition_in(text)]
        self._count = len(texts)
        self.texts: list[Any] = [texts[at] for at in self._slots]
        trees: list[Any] = list(map(_parsed, self.texts))
        self.points = Traced(trees).points
        lines = {(it.function, line) for it in self.points for line in it.lines}
        self.few = max(1, len(lines) // 3)  # so many can be marked and still be a help
        self._traced = {at: self._code(at, tree) for at, tree in enumerate(trees)}

    @property
    def has_time(self) -> bool:
        return self._spent < _SECONDS

    def is_place_of(self, failure: Failure, place: Place) -> bool:
        return (self.texts[place[0]].file, place[1]) == (failure.file, failure.line)

    def trace(
        self,
        position: int,
        given: Mapping[int, Sequence[Any]] = {},
        with_summaries: bool = False,
        watch_arguments: bool = False,
        shown: int | None = None,
    ) -> Trace:
        """Runs one case. Each point in `given` takes those values."""
        return self._run([position], self._traced, given, with_summaries, watch_arguments, shown)

    def edits(self, place: Place) -> Iterator[dict[int, bytes]]:
        """The code with one small change after another on that line, while there is time."""
        function, line = place
        tree: Any = _parsed(self.texts[function])
        count_turns(tree)
        for _ in each_edit(tree, line):
            if not self.has_time:
                return
            try:
                yield {function: self._code(function, tree)}
            except (SyntaxError, ValueError):
                continue

    def passes(self, positions: Sequence[int], codes: Mapping[int, bytes]) -> bool:
        return all(self._run(positions, codes, {}, False, False, None).right)

    def _code(self, function: int, tree: ast.FunctionDef) -> bytes:
        file = self.texts[function].file
        return dump_code(ast.Module([tree], []), file, self._answers.has_our_python)

    def _run(
        self, positions: Sequence[int], codes: Mapping[int, bytes], given: Any, *details: Any
    ) -> Trace:
        key, by_slot = self.attempt.key, {self._slots[at]: code for at, code in codes.items()}
        packed, seen, raised_at, changed_at, values, seconds = self._answers.trace(
            self.attempt.info.name,
            given,
            [key.cases[at].request for at in positions],
            self._replaced,
            [by_slot.get(at) for at in range(self._count)],
            max(_SECONDS - self._spent, _SECONDS_FOR_A_LAST_RUN),
            *details,
        )
        self._spent += seconds
        assessed = [assess(key, at, each) for at, each in zip(positions, packed, strict=True)]
        return Trace(
            [outcome for outcome, _ in assessed],
            [is_right and not outcome.changed for outcome, is_right in assessed],
            {
                point: Seen(
                    count, times, [it and Summary(*it) for it in first], all_ and Summary(*all_)
                )
                for point, (count, times, first, all_) in seen.items()
            },
            raised_at,
            changed_at,
            values,
        )


def _parsed(text: FunctionText) -> ast.FunctionDef | None:
    """A new tree of the function, or None if it is not a `def` at the top of plain Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            body = ast.parse(text.source).body
    except SyntaxError:
        return None
    for node in (it for it in body if isinstance(it, ast.FunctionDef) and it.name == text.name):
        if text.line == min([node.lineno, *(it.lineno for it in node.decorator_list)]):
            return node
    return None


definition_in = lru_cache(16)(_parsed)  # a tree that is only to be read
