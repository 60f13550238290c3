"""The one judge behind `check`, pytest and `grade`. It settles the score; one bug costs once."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from grader.course.model import Course
from grader.judge.answers import Answers
from grader.judge.attempt import Attempt, Miss, assess
from grader.run.limits import Stopped

# What NumPy's samplers say of probabilities that add up to slightly more or less than 1.
_INEXACT_SUM = re.compile(r"do not sum to 1|sum\(pvals")
_ROUNDING = 0.02  # of a result's size: what the errors that each part is allowed can add up to


class Trial(NamedTuple):
    """One run of a task's cases."""

    replaced: tuple[str, ...]  # the functions for which the reference stood in
    outcome: Attempt | Stopped
    libraries: list[str]
    is_widened: bool = False  # it needed integers of 64 bits, where NumPy's default has 32

    @property
    def attempt(self) -> Attempt | None:
        return self.outcome if isinstance(self.outcome, Attempt) else None

    @property
    def passed(self) -> bool:
        return self.attempt is not None and self.attempt.passed

    @property
    def score(self) -> float:
        return self.attempt.score if self.attempt else 0


class Result(NamedTuple):
    """A task's score, and the facts that it rests on."""

    name: str
    points: float
    trial: Trial | None = None  # the one that counts; None if the function could not be run
    waiting_for: Sequence[str] = ()  # broken parts for which there is no reference to stand in
    broken: Sequence[str] = ()  # parts that fail their own checks, and were replaced in the trial
    refused: Attempt | None = None  # a run in which a stand-in could not take a call
    passes_with: Sequence[str] = ()  # parts that pass, yet without which the task would

    @property
    def passed(self) -> bool:
        return self.trial is not None and self.trial.passed

    @property
    def score(self) -> float:
        return self.points if self.passed else self.trial.score if self.trial else 0


class Judge:
    """Scores tasks as they are asked for. A task's *parts* are the earlier functions it calls."""

    def __init__(self, course: Course, seed: int, answers: Answers) -> None:
        self._course, self._seed, self.answers = course, seed, answers
        self._results: dict[str, Result] = {}
        self._failed: set[str] = set()
        self._unusable: set[str] = set()  # calling these again would only hang or crash again

    def result(self, name: str) -> Result:
        if name not in self._results:
            result = self._results[name] = self._judge(name)
            if not result.passed:
                self._failed.add(name)
            if not result.waiting_for and not (result.trial and result.trial.attempt):
                self._unusable.add(name)
        return self._results[name]

    def _judge(self, name: str) -> Result:
        result = Result(name, self._course.functions[name].points or 0)
        if self.answers.state(name) != "written":
            return result
        trials: dict[tuple[str, ...], Trial] = {}
        for replaced in map(tuple, self._stand_ins(name)):
            if lacking := [each for each in replaced if each not in self._course.reference.names]:
                return result._replace(waiting_for=lacking)
            if replaced not in trials:
                trials[replaced] = self._try(name, replaced)
                if trials[replaced].passed:
                    return result._replace(trial=trials[replaced])
        # Among equal scores, the run with the most stand-ins shows this task's own fault.
        best = max(trials.values(), key=lambda each: (each.score, len(self._broken_in(each))))
        attempts = [each.attempt for each in trials.values() if each.attempt]
        refused = next((each for each in attempts if each.raised("CallRefused")), None)
        result = result._replace(trial=best, broken=self._broken_in(best), refused=refused)
        if best.attempt and (passing := self._on_the_reference(name, best.attempt, best.replaced)):
            counts = passing if _is_rounding(best.attempt) else best
            return result._replace(trial=counts, passes_with=passing.replaced)
        return result

    def _stand_ins(self, name: str) -> Iterator[list[str]]:
        """The sets of functions to replace with the reference's, to be tried until one passes."""
        failed = (
            [each for each in self._parts(name) if each in self._failed] if self._failed else []
        )
        unusable = [each for each in failed if each in self._unusable]
        yield failed if set(failed).issubset(self._course.reference.names) else unusable
        broken = list(filter(self._is_broken, self._parts(name)))
        yield broken
        # The student's own count too: two of them may agree on another convention.
        yield [each for each in broken if each in self._unusable]
        # Given code carries no points, but it can be edited by accident.
        given = [each for each in self._own_parts(name) if not self._course.functions[each].is_task]
        yield [*broken, *given]

    def _parts(self, name: str) -> list[str]:
        """What it calls of the functions taught before it. A later one could answer the task."""
        reached = self.answers.reach(name)
        return [each for each in self._course.before(name) if each in reached]

    def _own_parts(self, name: str) -> list[str]:
        own = [each for each in self._parts(name) if self.answers.state(each) == "written"]
        return [each for each in own if each in self._course.reference.names]

    def _is_broken(self, name: str) -> bool:
        if self.answers.state(name) in ("missing", "reference"):
            return name not in self._course.reference.names
        return self._course.functions[name].is_task and not self.result(name).passed

    def _try(self, name: str, replaced: Collection[str]) -> Trial:
        trial = self._run(name, replaced)
        if trial.passed or not (trial.attempt and self.answers.has_narrow_integers):
            return trial
        wide = self._run(name, replaced, widened=True)
        # The third run tells a need for 64 bits from an answer that only does better when repeated.
        if _merit(wide) > _merit(trial) and _merit(wide) > _merit(self._run(name, replaced)):
            return wide
        return trial

    def _run(self, name: str, replaced: Collection[str], widened: bool = False) -> Trial:
        key = self._course.key(name, self._seed)
        try:
            outcomes, libraries = self.answers.run(name, key.cases, replaced, widened)
        except Stopped as stopped:
            return Trial(tuple(replaced), stopped, [])
        attempt = Attempt(self._course.functions[name], key, outcomes)
        return Trial(tuple(replaced), attempt, libraries, widened)

    def _broken_in(self, trial: Trial) -> list[str]:
        return [each for each in trial.replaced if each in self._failed]

    def _on_the_reference(
        self, name: str, attempt: Attempt, replaced: Collection[str]
    ) -> Trial | None:
        """A trial that passes with the reference in place of all of the task's parts."""
        parts = list(dict.fromkeys([*replaced, *self._own_parts(name)]))
        if attempt.misses and len(parts) > len(replaced):
            miss = attempt.misses[0]
            with suppress(Stopped):  # one case settles it for nearly every wrong answer
                [packed] = self.answers.run(name, [miss.case], parts).outcomes
                if assess(attempt.key, miss.position, packed)[1]:
                    return trial if (trial := self._try(name, parts)).passed else None
        return None


def _merit(trial: Trial) -> tuple[bool, float, int]:
    """Among equal scores, the run with more results shows the answer's own fault."""
    outcomes = trial.attempt.outcomes if trial.attempt else []
    return trial.passed, trial.score, sum(not each.failure for each in outcomes)


def _is_rounding(attempt: Attempt) -> bool:
    """Whether every miss can come from the rounding that each part is allowed."""

    def fits(miss: Miss) -> bool:
        if failure := miss.outcome.failure:
            return bool(_INEXACT_SUM.search(failure.text))
        return all(
            each.kind == "values"
            and np.abs(each.got - each.want.astype(float)).max()
            <= _ROUNDING * np.abs(each.want).max()
            for each in miss.differences
        )

    return not attempt.changed and all(map(fits, attempt.misses))
