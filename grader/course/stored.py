"""The course as a hand-out carries it: one stored key, and no code of answers or mistakes."""

import hashlib
import lzma
from collections.abc import Collection
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring import Count, Question, Written
from grader.base.browser import IN_BROWSER
from grader.base.verdicts import InputError
from grader.base.wire import pack, unpack
from grader.course.key import (
    KeyCase,
    KnownMistake,
    LazyList,
    MistakePair,
    Step,
    TaskKey,
    Unmeasurable,
    arguments,
)
from grader.course.model import Course, FunctionInfo, LabInfo, Settings
from grader.course.reference import Reference
from grader.run.limits import Limits
from grader.run.outcome import Outcome
from grader.trace.summary import Summary, parts_of, summary

KEY_FORMAT = 1


def store(
    course: Course, tasks: dict[str, list[bytes]], last: str, solved: Collection[str]
) -> bytes:
    """The labs through `last`, their stored `tasks`, and the solved or left-out answers."""
    names = course.up_to(last)
    shown = {name for name in names if course.functions[name].lab in solved}
    shown.update(course.settings.left_out)
    return pack(
        {
            "format": KEY_FORMAT,
            "labs": [_store_lab(lab) for lab in course.labs.values() if lab.id <= last],
            "functions": [asdict(course.functions[name]) for name in names],
            "reference": {
                name: course.reference.text_of(name)
                for name in names
                if shown.issuperset(course.reference.closure(name))
            },
            "tasks": tasks,
            "settings": asdict(course.settings),
        }
    )


def with_later_labs(key: bytes, former: bytes) -> bytes:
    """`key`, with the labs after its last and the solutions that only the `former` key has."""
    new, old = unpack(key), unpack(former)
    shared = zip(new["labs"], old["labs"], strict=False)
    if new["format"] != old["format"] or any(a["slug"] != b["slug"] for a, b in shared):
        return key  # of another course
    labs = old["labs"][len(new["labs"]) :]
    new["labs"] += labs
    later = [it for it in old["functions"] if it["lab"] in [lab["id"] for lab in labs]]
    new["functions"] += later
    new["tasks"] = {name: old["tasks"][name] for lab in labs for name in lab["tasks"]} | new[
        "tasks"
    ]
    new["reference"] = old["reference"] | new["reference"]
    return pack(new)


def taken_apart(key: bytes) -> tuple[bytes, dict[str, bytes]]:
    """`key` with a file's name in the place of each task, and those files, to lie beside it.

    A name is the task's lab, a hyphen, and a hash of the content.
    """
    stored, files = unpack(key), {}
    labs = {info["name"]: info["lab"] for info in stored["functions"]}
    for name, parts in stored["tasks"].items():
        data = pack(parts)
        file = stored["tasks"][name] = f"{labs[name]}-{hashlib.sha256(data).hexdigest()[:16]}.bin"
        files[file] = data
    return pack(stored), files


def _store_lab(lab: LabInfo) -> dict[str, Any]:
    """Without the marking notes."""
    return asdict(lab) | {"questions": {id: it.prompt for id, it in lab.questions.items()}}


def _read_lab(lab: dict[str, Any]) -> LabInfo:
    exercises, questions = lab.get("exercises", {}).items(), lab.get("questions", {}).items()
    objects: dict[str, Any] = {
        "quiz": [Question(**each) for each in lab["quiz"]],
        "exercises": {
            id: Question(**it) if "choices" in it else Count(**it) for id, it in exercises
        },
        "questions": {id: Written(prompt, "") for id, prompt in questions},
    }
    return LabInfo(**lab | objects)


def store_task(key: TaskKey) -> list[bytes]:
    """Packs the answers apart from all that explains a wrong one, which a right one never needs."""
    distinct: dict[bytes, int] = {}
    positions: dict[int, int] = {}  # by identity, since equal outcomes are mostly one object

    def position(outcome: Outcome) -> int:
        if id(outcome) not in positions:
            positions[id(outcome)] = distinct.setdefault(_store_outcome(outcome), len(distinct))
        return positions[id(outcome)]

    mistakes = [
        [known.id, known.message, known.function, list(map(position, known.outcomes))]
        for known in key.mistakes()
    ]
    answers = [[vars(case) for case in key.cases], [list(values) for values in key.expected]]
    pairs = [[*pair[:3], list(pair.result)] for pair in key.pairs()]
    steps = [_store_steps(key, position) for position in range(len(key.cases))]
    parts = answers, [mistakes, list(distinct)], pairs, steps
    return [lzma.compress(pack(part), preset=0) for part in parts]


def _store_steps(key: TaskKey, position: int) -> bytes:
    """Each distinct value once, and none that is a part of the arguments."""
    given = list(map(summary, parts_of(arguments(key.cases[position]))))
    numbers, values = {found: at for at, found in enumerate(given)}, list[Any]()

    def number(value: Any, found: Summary) -> int:
        if found not in numbers:
            numbers[found] = len(given) + len(values)
            values.append(value)
        return numbers[found]

    steps = [
        [step.answer, step.point, list(map(number, step.values, step.summaries))]
        for step in key.steps(position)
    ]
    return pack([steps, values])


def _read_steps(data: bytes, case: KeyCase) -> list[Step]:
    steps, stored = unpack(data)
    values = [*parts_of(arguments(case)), *stored]
    summaries: list[Any] = list(map(summary, values)) if steps else []
    return [
        Step(answer, point, [values[at] for at in numbers], [summaries[at] for at in numbers])
        for answer, point, numbers in steps
    ]


def _store_outcome(outcome: Outcome) -> bytes:
    is_unmeasurable = isinstance(outcome.value, Unmeasurable)
    value = _narrowed(outcome.value.value if is_unmeasurable else outcome.value)
    # The exception's place lies in the mistake's code, which a hand-out lacks.
    failure = outcome.failure and [outcome.failure.kind, outcome.failure.text, "", 0, "", ""]
    return pack([is_unmeasurable, pack([value, failure, outcome.changed, ""])])


def _narrowed(value: Any) -> Any:
    """With its arrays in float32, which is ample for recognising a mistake and halves the key."""
    if isinstance(value, np.ndarray):
        fits = value.dtype.kind == "f" and float(np.vdot(value, value)) < 1e60
        return value.astype(np.float32) if fits else value
    if isinstance(value, dict):
        return {key: _narrowed(part) for key, part in value.items()}
    return type(value)(map(_narrowed, value)) if isinstance(value, list | tuple) else value


class StoredCourse(Course):
    if_unknown = (
        " If your instructor has just added it, reload the page."
        if IN_BROWSER
        else " If the notebook is newer than your hand-out, run `attnlab update HANDOUT` with the"
        " newest one, and restart the kernel."
    )

    def __init__(self, path: Path) -> None:
        self._path = path
        stored = unpack(path.read_bytes())
        if stored["format"] != KEY_FORMAT:
            raise InputError(f"{path} was made by a newer attnlab. Install the hand-out again.")
        self._tasks = stored["tasks"]
        labs = list(map(_read_lab, stored["labs"]))
        functions = [FunctionInfo(**info) for info in stored["functions"]]
        super().__init__(labs, functions, Reference(stored["reference"], stored["reference"].get))
        if settings := stored.get("settings"):
            self.settings = Settings(**settings | {"limits": Limits(**settings["limits"])})

    def digest(self) -> str:
        return hashlib.sha256(self._path.read_bytes()).hexdigest()[:12]

    def _key(self, name: str, seed: int) -> TaskKey:
        parts = self._tasks[name]
        if isinstance(parts, str):  # a site's key, whose files are fetched when they are read
            try:
                parts = unpack(self._path.with_name(parts).read_bytes())
            except OSError as error:
                raise InputError(
                    f"The checks of `{name}` could not be fetched. Make sure that you are online, "
                    "and reload the page."
                ) from error

        @cache
        def part(at: int) -> Any:
            return unpack(lzma.decompress(parts[at])) if at < len(parts) else []

        cases = [KeyCase(*case.values()) for case in part(0)[0]]
        return TaskKey(
            cases,
            [LazyList(len(values), values.__getitem__) for values in part(0)[1]],
            cache(lambda: _read_mistakes(*part(1))),
            cache(lambda at: _read_steps(part(3)[at], cases[at]) if part(3) else []),
            lambda: [MistakePair(a, b, at, Summary(*result)) for a, b, at, result in part(2)],
        )


def _read_mistakes(mistakes: list[Any], distinct: list[bytes]) -> list[KnownMistake]:
    read = cache(lambda at: _read_outcome(distinct[at]))

    def outcomes(positions: list[int]) -> LazyList[Outcome]:
        return LazyList(len(positions), lambda index: read(positions[index]))

    return [KnownMistake(id, message, part, outcomes(at)) for id, message, part, at in mistakes]


def _read_outcome(data: bytes) -> Outcome:
    is_unmeasurable, packed = unpack(data)
    outcome = Outcome.read(packed)
    return outcome._replace(value=Unmeasurable(outcome.value)) if is_unmeasurable else outcome
