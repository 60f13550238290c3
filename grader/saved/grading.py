"""Grading saved notebooks, one after another."""

import sys
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from grader.base.verdicts import InputError, Verdict
from grader.course.installed import load_course
from grader.course.keygen import PRACTICE_SEED
from grader.course.model import Settings
from grader.diagnose.explain import explain
from grader.diagnose.lines import with_lines
from grader.judge.scoring import Judge, Result
from grader.read.cells import Cell, read_document
from grader.read.companions import Files, earlier_labs, mentioned
from grader.read.outline import Outline
from grader.read.recognise import choose_lab
from grader.sandbox.launcher import Launcher
from grader.saved.process import SavedAnswers, Submission
from grader.saved.unsupported import why_unsupported
from grader.wasm import PYODIDE_PYTHON

_MAX_ROUNDS = 3  # going past one obstacle may bring the next to light
_MAX_CELLS_TRIED_ALONE = 6
_MAX_DOUBTS = 5


class Grader:
    """Owns the launcher: use it in a `with` block. Close each notebook before judging the next."""

    def __init__(
        self,
        launcher: Launcher,
        seed: int = PRACTICE_SEED,
        lab: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.launcher, self.seed, self.lab = launcher, seed, lab
        self.course = load_course()
        self.settings = settings or self.course.settings

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *details: object) -> None:
        self.launcher.close()

    def open(self, data: bytes, file_name: str, others: Files) -> "OpenNotebook":
        """Raises InputError if the file cannot be graded. `others` are from the same student."""
        document = read_document(data, file_name)
        files = mentioned([document], others)
        outline = evidence = Outline(document.cells)
        if not outline.attempted().intersection(self.course.functions):
            evidence = Outline(_cells_of_modules(files) + document.cells)
        lab = choose_lab(evidence, self.course, self.lab)
        earlier = earlier_labs(document, lab, self.course, others)
        if earlier.notebooks:
            files = mentioned([*earlier.notebooks.values(), document], others)
        return OpenNotebook(
            self, Submission(lab, document, outline, earlier, earlier.modules | files)
        )


def _cells_of_modules(files: dict[str, bytes]) -> list[Cell]:
    """For a notebook that defines no answer itself, and may import them all."""
    cells = []
    for name in (name for name in files if name.endswith(".py")):
        with suppress(InputError):
            cells += read_document(files[name], name).cells
    return cells


class _Reading(NamedTuple):
    """One way of running the notebook, and its judge."""

    notebook: SavedAnswers
    judge: Judge


class OpenNotebook:
    """One notebook under examination. Its tasks are judged as they are asked for."""

    def __init__(self, grader: Grader, submission: Submission) -> None:
        self._grader, self._submission = grader, submission
        self.lab, self.outline = submission.lab, submission.outline
        self.cells = submission.document.cells
        self.tasks = [name for name in self.lab.tasks if name not in grader.settings.left_out]
        self._open: SavedAnswers | None = None
        self._verdicts: dict[str, tuple[Verdict, _Reading]] = {}

    def close(self) -> None:
        if self._open:
            self._open.close()

    def verdict(self, name: str) -> Verdict:
        verdict, reading = self._settle(name)
        if verdict.position is None:
            return verdict
        for each in self.tasks:  # finding the lines takes another process, so finish with this one
            self._settle(each)
        self._use(reading)
        return with_lines(verdict, reading.judge)

    def settled(self, name: str) -> Verdict:
        """The verdict without marked lines, which take far longer to find than the score."""
        return self._settle(name)[0]

    def _settle(self, name: str) -> tuple[Verdict, _Reading]:
        if name not in self._verdicts:
            self._strict.judge.result(name)  # running a task may bring an obstacle to light
            reading = self._best if self._strict.notebook.obstacles else self._strict
            self._verdicts[name] = (
                self._grader.settings.scaled(explain(reading.judge, name)),
                reading,
            )
        return self._verdicts[name]

    def _use(self, reading: _Reading) -> None:
        """Only one process may run at a time."""
        if reading.notebook is not self._open:
            self.close()
            self._open = reading.notebook

    def _lost(self) -> list[Verdict]:
        scaled = map(self._grader.course.settings.scaled, map(self.settled, self.tasks))
        return [it for it in self.lab.listed(scaled) if it.status != "passed"]

    def unsupported(self) -> dict[str, str]:
        """The tasks that WebAssembly cannot judge, each with the reason."""
        reasons = {}
        for lost in self._lost() if self._grader.launcher.isolation == "wasm" else ():
            notebook, judge = self._verdicts[lost.name][1]
            source = self.outline.source_of(lost.name, self._grader.course.through(self.lab.id))
            reasons[lost.name] = why_unsupported(judge.result(lost.name), source, notebook)
        return {name: reason for name, reason in reasons.items() if reason}

    def attention(self) -> list[str]:
        """Why lost points may not be the student's doing."""
        if not (lost := self._lost()):
            return []
        notebook = self._best.notebook
        doubts = [f"{each.name}: {each.doubt}" for each in lost if each.doubt]
        for key, reason in (notebook.places.surprises() | notebook.obstacles).items():
            if cell := notebook.places.cells.get(key):
                place = cell.place(1).partition(",")[0].capitalize()
                doubts.append(f"{place} could not run as in a kernel: {reason.rstrip('.')}.")
        python = self._submission.document.python
        grading = sys.version_info[:2] if notebook.has_our_python else PYODIDE_PYTHON
        if python > grading and any(each.status == "error" for each in lost):
            theirs, ours = (f"{it[0]}.{it[1]}" for it in (python, grading))
            advice = f" `--wasm` has Python {theirs}." if python == PYODIDE_PYTHON else ""
            doubts.append(f"It was written in Python {theirs}, and graded in {ours}.{advice}")
        more = [f"And {len(doubts) - _MAX_DOUBTS} more."] if len(doubts) > _MAX_DOUBTS else []
        return doubts[:_MAX_DOUBTS] + more

    @cached_property
    def _strict(self) -> _Reading:
        return self._reading(())

    @cached_property
    def _best(self) -> _Reading:
        """Where the sandbox cannot run a line, the student's kernel may have failed too, or not.

        So if points are lost, the notebook is also run past such lines, and the better run counts.
        """
        best = last = self._strict
        cells: list[str] = []
        for _ in range(_MAX_ROUNDS):
            if self._is_final(best):
                break
            if not (new := [cell for cell in last.notebook.worth_forcing() if cell not in cells]):
                break
            cells += new
            last = self._reading(cells)
            lost = [each.name for each in self._results(best) if not each.passed]
            if _differ(last, best, lost):  # or it cannot be better, and the rest need not run
                best = max(last, best, key=self._score)
        if len(cells) > 1 and _differ(last, self._strict, self.tasks):
            for cell in cells[::-1][:_MAX_CELLS_TRIED_ALONE]:  # it may have had only some of them
                if not self._is_final(best):
                    best = max(best, self._reading(best.notebook.forced ^ {cell}), key=self._score)
        self._use(best)  # the diagnosis will ask its process
        return best

    def _reading(self, forced: Collection[str]) -> _Reading:
        self.close()
        course, launcher = self._grader.course, self._grader.launcher
        self._open = SavedAnswers(self._submission, course, launcher, forced)
        return _Reading(self._open, Judge(course, self._grader.seed, self._open))

    def _results(self, reading: _Reading) -> list[Result]:
        return list(map(reading.judge.result, self.tasks))

    def _score(self, reading: _Reading) -> float:
        return round(sum(each.score for each in self._results(reading)), 4)

    def _is_final(self, reading: _Reading) -> bool:
        return all(each.passed for each in self._results(reading))


def _differ(first: _Reading, second: _Reading, tasks: list[str]) -> bool:
    def facts(result: Result) -> list[object]:
        trial = result.trial
        outcomes = trial.attempt.outcomes if trial and trial.attempt else []
        return [result.score, trial and trial.libraries, [each.failure for each in outcomes]]

    return any(facts(first.judge.result(it)) != facts(second.judge.result(it)) for it in tasks)
