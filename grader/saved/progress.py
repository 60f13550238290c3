"""Where a student stands in every lab, going by the notebooks saved in their folder."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from grader.base.folders import STATE_FOLDER
from grader.base.verdicts import InputError, Verdict
from grader.course.editions import STUB_BODY
from grader.course.model import Course, LabInfo
from grader.read.cells import Document
from grader.read.companions import Files, NotInFolder, files_in, find_notebook, mentioned
from grader.read.outline import Outline
from grader.read.written import written_answers
from grader.report.display import points, printable

if TYPE_CHECKING:
    from grader.sandbox.launcher import Launcher

# The verdicts of a lab's notebook, which is among these files of the student's.
Grade: TypeAlias = Callable[[LabInfo, Document, Files], Iterable[Verdict]]
Results = dict[str, tuple[str, float]]  # each task's status and score

_LAB_NOTEBOOK = re.compile(r"(\d\d[a-z]?)_[a-z][\w-]*\.ipynb")


class Progress(NamedTuple):
    rows: list[tuple[str, str, str]]  # a lab, its score and its state
    advice: str

    def text(self) -> str:
        first, second = (max(len(row[at]) for row in self.rows) for at in (0, 1))
        lines = [f"{lab:<{first}}  {score:>{second}}  {state}" for lab, score, state in self.rows]
        return printable("\n".join([*map(str.rstrip, lines), "", self.advice]))


@dataclass
class _Standing:
    lab: LabInfo
    due: dict[str, float]  # the points of each task that the lab is not complete without
    file: str = ""
    problem: str = ""
    results: Results = field(default_factory=dict)
    questions: list[bool] = field(default_factory=list)  # whether each written one is answered

    @property
    def score(self) -> float:
        return sum(score for _, score in self.results.values())

    @property
    def left(self) -> list[str]:
        return [name for name in self.due if self.results.get(name, ("",))[0] != "passed"]

    @property
    def is_begun(self) -> bool:
        return any(self.questions) or any(status != "todo" for status, _ in self.results.values())

    @property
    def state(self) -> str:
        if self.problem or not self.is_begun:
            return self.problem or "not begun" + " (optional)" * self.lab.optional
        passing = f"{len(self.due) - len(self.left)} of {len(self.due)} tasks pass"
        written = f"; {sum(self.questions)} of {len(self.questions)} questions answered"
        return (passing if self.left else "all tasks pass") + written * bool(self.questions)


def progress_in(folder: Path, course: Course, grade: Grade | None = None) -> Progress:
    """The notebooks run in the sandbox, unless another way to `grade` them is given."""
    with ExitStack() as stack:
        standings = list(_Survey(folder, course, grade or _in_sandbox(course, stack)).standings())
    rows = [
        (it.lab.heading, f"{points(it.score)} / {points(sum(it.due.values()))}", it.state)
        for it in standings
    ]
    score, most = sum(it.score for it in standings), sum(sum(it.due.values()) for it in standings)
    rows.append(("Total", f"{points(score)} / {points(most)}", ""))
    for path in sorted(folder.glob("*.ipynb")) if course.if_unknown else ():
        if (named := _LAB_NOTEBOOK.fullmatch(path.name)) and named[1] > max(course.labs):
            rows.insert(-1, (path.name, "", "needs a newer hand-out: run `attnlab update HANDOUT`"))
    return Progress(rows, _advice(standings, course))


def _advice(standings: list[_Standing], course: Course) -> str:
    """Goes on from the furthest lab that is begun, after finishing those that it builds on."""
    wanted = standings
    if begun := [it.lab for it in standings if it.is_begun]:
        ahead = [it for it in standings if it.lab.id >= begun[-1].id]
        needed = [it for it in standings if it.lab in course.needed_by(begun[-1])]
        wanted = [*needed, *ahead, *(it for it in standings if not it.lab.optional)]
    if not (following := next((it for it in wanted if it.left), None)):
        return "Every task passes."
    if not following.file:
        return (
            f"Next: lab {following.lab.id}. {following.problem[0].upper()}{following.problem[1:]}"
        )
    return f"Next: `{following.left[0]}` in {following.file}."


def _in_sandbox(course: Course, stack: ExitStack) -> Grade:
    """It is started when it is first needed, and ends with `stack`."""

    @cache
    def launcher() -> "Launcher":
        from grader.sandbox.launcher import Launcher

        return stack.enter_context(closing(Launcher("best", course.settings.limits)))

    def grade(lab: LabInfo, document: Document, files: Files) -> list[Verdict]:
        from grader.saved.grading import Grader

        data, grader = files[document.name](), Grader(launcher(), lab=lab.id)
        others = {name: it for name, it in files.items() if name != document.name}
        with closing(grader.open(data, document.name, others)) as opened:
            return list(map(opened.settled, course.settings.points_of(course, lab.id)))

    return grade


class _Survey:
    """Grades only the notebooks that are begun, and whose code has changed since the last time."""

    def __init__(self, folder: Path, course: Course, grade: Grade) -> None:
        self._course, self._grade, self._files = course, grade, files_in(folder)
        self._documents: dict[str, Document] = {}
        self._path = folder / STATE_FOLDER / "progress.json"
        self._known: dict[str, Results] = {}
        self._in_use: dict[str, Results] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(self._path.read_bytes())

    def standings(self) -> Iterator[_Standing]:
        settings = self._course.settings
        for lab in self._course.labs.values():
            most = settings.points_of(self._course, lab.id)
            due = {name: most[name] for name in most if most[name] or name not in lab.extras}
            standing = _Standing(lab, due)
            try:
                document = self._documents[lab.id] = find_notebook(self._files, lab, self._course)
                standing.results, standing.file = self._results(lab, document), document.name
                answers = written_answers(document.cells)
                standing.questions = [id in answers for id in settings.question_points(lab)]
            except NotInFolder:
                standing.problem = f"{lab.notebook} is not in this folder."
            except InputError as error:
                standing.problem = str(error)
            yield standing
        if self._in_use != self._known:
            with suppress(OSError):  # then they are graded again next time
                self._path.parent.mkdir(exist_ok=True)
                self._path.write_text(json.dumps(self._in_use), encoding="utf-8")

    def _results(self, lab: LabInfo, document: Document) -> Results:
        outline = Outline(document.cells)
        counted = self._course.settings.points_of(self._course, lab.id)
        texts = [[it.text for it in outline.definitions(name)] for name in counted]
        are_stubs = all(len(it) == 1 and it[0].endswith(f'"""\n{STUB_BODY}') for it in texts)
        if are_stubs and not mentioned([document], self._files):  # a module may hold answers
            return {}
        if (key := self._key(lab, document)) in self._known:
            results = self._known[key]
        else:
            verdicts = self._grade(lab, document, self._files)
            results = {it.name: (it.status, it.score) for it in verdicts}
        self._in_use[key] = results
        return results

    def _key(self, lab: LabInfo, document: Document) -> str:
        """A hash of all that a lab's results depend on."""
        earlier = [self._documents.get(each.id) for each in self._course.needed_by(lab)]
        documents = [*filter(None, earlier), document]
        code = [[cell.source for cell in it.cells if cell.kind == "code"] for it in documents]
        facts = [self._basis, lab.id, code, document.carried, mentioned(documents, self._files)]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    @cached_property
    def _basis(self) -> str:
        return f"{self._course.digest()} {self._course.settings}"
