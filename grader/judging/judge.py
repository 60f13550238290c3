"""The one judge behind `check`, pytest and `grade`. One bug costs once."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from grader.course.model import Course
from grader.judging.attempt import Attempt, assess
from grader.judging.diagnosis import describe_raised, diagnose, explain_special, show_line
from grader.judging.subject import Absence, Subject
from grader.judging.wording import listed
from grader.results import Verdict
from grader.running.limits import Stopped


class Judge:
    def __init__(self, course: Course, seed: int, subject: Subject) -> None:
        self._course, self._seed, self._subject = course, seed, subject
        self._verdicts: dict[str, Verdict] = {}
        self._unusable: set[str] = set()  # calling these again would only hang or crash again

    def verdict(self, name: str) -> Verdict:
        if name not in self._verdicts:
            self._verdicts[name] = self._judge(name)
        return self._verdicts[name]

    def _judge(self, name: str) -> Verdict:
        if absence := self._subject.absence(name):
            return self._absent(name, absence)
        failed = [each for each, verdict in self._verdicts.items() if verdict.status != "passed"]
        known = [each for each in self._prerequisites(name) if each in failed] if failed else []
        unusable = [each for each in known if each in self._unusable]
        if not self._can_replace(unusable):
            return self._blocked(name, unusable)
        first = known if self._can_replace(known) else unusable
        result = self._try(name, first)
        if _passed(result):
            return self._conclude(name, result, first)
        broken = [each for each in self._prerequisites(name) if self._is_broken(each)]
        if not self._can_replace(broken):
            return self._blocked(name, broken)
        # The student's own functions count too: two of them may agree on another convention.
        runs = {tuple(broken): None, tuple(unusable): None} | {tuple(first): result}
        results = {replaced: run or self._try(name, replaced) for replaced, run in runs.items()}
        replaced = max(results, key=lambda each: (_passed(results[each]), _score(results[each])))
        return self._on_right_parts(name, results[replaced], replaced) or self._conclude(
            name, results[replaced], list(replaced)
        )

    def _on_right_parts(
        self, name: str, result: Attempt | Stopped, replaced: Collection[str]
    ) -> Verdict | None:
        """Parts that pass may still be to blame: rounding adds up, and given code gets edited."""
        parts = self._replaceable(name)
        if isinstance(result, Stopped) or not result.misses or set(parts).issubset(replaced):
            return None
        miss = result.misses[0]
        with suppress(Stopped):  # one case settles it for nearly every wrong answer
            [packed] = self._subject.run(name, [miss.case], parts)
            if assess(result.key, miss.position, packed)[1] and _passed(
                run := self._try(name, parts)
            ):
                names = listed([f"`{each}`" for each in parts])
                summary = f"Right with the reference's {names}, though not with this notebook's."
                return replace(self._conclude(name, run, []), summary=summary)
        return None

    def _prerequisites(self, name: str) -> list[str]:
        reached = self._subject.reach(name)
        return [each for each in self._course.before(name) if each in reached]

    def _replaceable(self, name: str) -> list[str]:
        """The student's own prerequisites that the reference could stand in for."""
        own = filter(self._subject.supplies, self._prerequisites(name))
        return [each for each in own if self._can_replace([each])]

    def _is_broken(self, name: str) -> bool:
        if not self._subject.supplies(name):
            return not self._can_replace([name])
        return self._course.functions[name].is_task and self.verdict(name).status != "passed"

    def _can_replace(self, names: Collection[str]) -> bool:
        return all(name in self._course.reference.names for name in names)

    def _try(self, name: str, replaced: Collection[str]) -> Attempt | Stopped:
        key = self._course.key(name, self._seed)
        try:
            outcomes = self._subject.run(name, key.cases, replaced)
        except Stopped as stopped:
            return stopped
        return Attempt(self._course.functions[name], key, outcomes)

    def _conclude(self, name: str, result: Attempt | Stopped, replaced: list[str]) -> Verdict:
        points = self._course.functions[name].points or 0
        if isinstance(result, Stopped):
            self._unusable.add(name)
            return Verdict(name, result.status, 0, points, summary=f"Your code {result}")
        if result.passed:
            verdict = Verdict(name, "passed", points, points, checks=result.checks)
        else:
            verdict = diagnose(result, self._subject, self._subject.reach(name))
        if not replaced:
            return verdict
        names = listed([f"`{each}`" for each in replaced])
        if result.passed:
            note = f"Right, given a right {names}. The fault lies there, and costs nothing here."
        else:
            note = (
                f"(Checked with a right {names} in place of yours, so this is a fault of its own.)"
            )
        return replace(verdict, summary=f"{verdict.summary} {note}".strip())

    def _absent(self, name: str, absence: Absence) -> Verdict:
        self._unusable.add(name)
        points = self._course.functions[name].points or 0
        verdict = Verdict(name, absence.status, 0, points, None, absence.summary, absence.detail)
        if failure := absence.failure:
            summary = f"{absence.summary} {describe_raised(failure, self._subject)}"
            verdict = replace(verdict, summary=summary, detail=show_line(failure, self._subject))
            return explain_special(failure, verdict, self._subject) or verdict
        return verdict

    def _blocked(self, name: str, broken: list[str]) -> Verdict:
        waiting = listed([f"`{each}`" for each in broken if not self._can_replace([each])])
        summary = (
            f"Waiting for {waiting}, which it calls. Get that to pass first, then check again."
        )
        return Verdict(name, "blocked", 0, self._course.functions[name].points or 0, None, summary)


def _passed(result: Attempt | Stopped) -> bool:
    return isinstance(result, Attempt) and result.passed


def _score(result: Attempt | Stopped) -> float:
    return result.score if isinstance(result, Attempt) else 0
