"""Recognises known mistakes in an answer that holds more than one fault.

Each finding says only where the student's numbers equal a known mistake's.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from grader.course.key import KnownMistake
from grader.diagnose.findings.common import Finding
from grader.diagnose.known import has_wrong_numbers
from grader.judge.attempt import Attempt, Miss
from grader.judge.compare import Difference, differences
from grader.run.outcome import Outcome
from grader.trace.summary import summary


class Part(NamedTuple):
    """Some cases, and in them the whole result or one output."""

    words: str
    positions: list[int]
    output: int | None = None


def recognise_several(attempt: Attempt) -> Finding | None:
    own = [it for it in attempt.key.mistakes() if it.function == attempt.info.name]
    named: dict[str, tuple[Part, KnownMistake]] = {}
    for part in _parts(attempt):
        fitting = {it.id: it for it in own if _fits(attempt, it, part)}
        if len(fitting) == 1:
            [(id, known)] = fitting.items()
            named.setdefault(id, (part, known))
    if len(named) < 2 and (pair := _pair(attempt)):
        return pair
    if not named:
        return None
    found = list(named.values())[:2]
    words = [f"{part.words} exactly what this mistake gives: {it.message}" for part, it in found]
    words += ["That does not explain all that fails, so there may be a second fault."] * (
        len(found) < 2
    )
    miss = next(it for it in attempt.misses if it.position in found[0][0].positions)
    return Finding(found[0][1].id, " ".join(words), miss)


def _parts(attempt: Attempt) -> Iterator[Part]:
    """The largest first, since they leave the least room for a likeness by chance."""
    cases, outputs = attempt.key.cases, list(attempt.info.returns)
    plain = [at for at, case in enumerate(cases) if case.is_plain]
    several = list(enumerate(outputs)) if len(outputs) > 1 else []
    for output, name in several:
        yield Part(f"Your `{name}` is", plain, output)
    for check in (check for check, passed in attempt.checks.items() if not passed):
        positions = [at for at, case in enumerate(cases) if case.check == check]
        yield Part(f'In the check "{check}", your result is', positions)
        for output, name in several:
            own = [at for at in positions if at in plain]
            yield Part(f'In the check "{check}", your `{name}` is', own, output)


def _fits(attempt: Attempt, known: KnownMistake, part: Part) -> bool:
    """Whether both have the same numbers throughout the part, some of which are wrong."""
    others = [name for at, name in enumerate(attempt.info.returns) if part.output not in (None, at)]
    if not set(re.findall(r"(?<=[ `])\w+", known.message)).isdisjoint(others):
        return False  # its words may be false of those
    wrong = [
        miss.position
        for miss in attempt.misses
        if miss.position in part.positions and _is_distinctive(miss, part)
    ]
    order = [*wrong, *(at for at in part.positions if at not in wrong)]
    return bool(wrong) and all(_is_alike(attempt, at, known.outcomes[at], part) for at in order)


def _is_distinctive(miss: Miss, part: Part) -> bool:
    """Not so a few ids, or a choice among a few sentences, on which different faults agree."""
    found = _within(miss.differences, part)
    varied = [it for it in found if isinstance(it.want, np.ndarray) and it.want.ndim != 1]
    varied += [it for it in found if isinstance(it.want, np.ndarray) and it.want.dtype.kind == "f"]
    return miss.indirection != 1 and has_wrong_numbers(varied)


def _within(found: Sequence[Difference], part: Part) -> list[Difference]:
    return [it for it in found if part.output is None or it.path[:1] in ((), (part.output,))]


def _is_alike(attempt: Attempt, position: int, known: Outcome, part: Part) -> bool:
    yours = attempt.outcomes[position]
    if yours.failure or known.failure:
        return bool(yours.failure and known.failure and yours.failure.kind == known.failure.kind)
    found = differences(yours.value, known.value, attempt.key.cases[position])
    return not _within([it for it in found if it.kind != "type"], part)


def _pair(attempt: Attempt) -> Finding | None:
    """The only pair of known mistakes that, made together, gives the student's result."""
    misses = {it.position: it for it in attempt.misses if has_wrong_numbers(it.differences)}
    results = {at: summary(miss.outcome.value) for at, miss in misses.items()}
    known = attempt.key.mistakes()
    fitting = [
        pair
        for pair in (attempt.key.pairs() if misses else [])
        if (result := results.get(pair.position)) and result.is_like(pair.result)
        if _explains_the_rest(attempt, known[pair.first], known[pair.second])
    ]
    if len(fitting) != 1:
        return None
    first, second = known[fitting[0].first], known[fitting[0].second]
    words = "In the case below, your result is exactly what two mistakes give together."
    words += f" First: {first.message} Second: {second.message}"
    return Finding(first.id, words, misses[fitting[0].position])


def _explains_the_rest(attempt: Attempt, *pair: KnownMistake) -> bool:
    """Whether the student has one mistake's result wherever the other has no effect."""
    return all(
        one.outcomes[at].failure
        or attempt.faults(at, one.outcomes[at])
        or _is_alike(attempt, at, other.outcomes[at], Part("", [at]))
        for one, other in (pair, pair[::-1])
        for at, case in enumerate(attempt.key.cases)
        if case.is_plain
    )
