"""Generated classes, and proof that a grader which was timed on one really graded it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from benchmarks.measuring import Command, Run, run
from grader.classroom.example import MadeUp, make_class
from grader.course.building import notebook_paths
from grader.course.installed import load_authored_course

SEED = 1


class Class:
    """Distinct, whole lesson notebooks. Two in three hold a known mistake."""

    def __init__(self, folder: Path, lab: str, size: int) -> None:
        self.folder, self.lab = folder, load_authored_course().labs[lab]
        self.students = make_class(folder / "submissions", size, lab, SEED, broken=False)

    def store_outputs(self) -> None:
        """Gives each notebook the plots and verdicts of a real run of the worked one."""
        worked = notebook_paths(self.lab)[True]
        executed = self.folder / "executed.ipynb"
        executed.write_bytes(worked.read_bytes())
        run(Command(["jupyter", "execute", "--inplace", executed.name], self.folder))
        cells = json.loads(executed.read_bytes())["cells"]
        for student in self.students:
            notebook = json.loads(student.path.read_bytes())
            for cell, ran in zip(notebook["cells"], cells, strict=True):
                cell.update({key: ran[key] for key in ("outputs", "execution_count") if key in ran})
            student.path.write_text(json.dumps(notebook, indent=1), encoding="utf-8")

    def kilobytes_each(self) -> float:
        return sum(each.path.stat().st_size for each in self.students) / len(self.students) / 1e3

    def grade(self, *options: str, watch_memory: bool = False) -> Run:
        """Only once, since a second `attnlab grade` would resume the first."""
        words = ["attnlab", "grade", "submissions", "--out", "results", "--seed", SEED, *options]
        graded = run(Command(words, self.folder), watch_memory=watch_memory)
        rows = json.loads((self.folder / "results/results.json").read_bytes())["submissions"]
        self.confirm("attnlab", {row["student"]: row["score"] for row in rows}, self.students)
        return graded

    def confirm(
        self, grader: str, scores: Mapping[str, float | None], students: Sequence[MadeUp]
    ) -> None:
        """Full marks for the right notebooks, and some marks for nearly all the others.

        A few mistakes change no result beside the notebook's other answers, or need a probe.
        """
        functions = load_authored_course().functions
        full = sum(functions[name].points or 0 for name in self.lab.core)
        for each in students:
            score = scores.get(each.student)
            if not score or (score < full and not each.mistakes):
                raise click.ClickException(
                    f"{grader} gave {each.student} {score} of {full:g} in lab {self.lab.id}. "
                    f"The notebook's mistakes: {each.mistakes or 'none'}."
                )
        unseen = [
            each.student for each in students if each.mistakes and scores[each.student] == full
        ]
        if unseen:
            click.echo(
                f"{grader} gave full marks despite a mistake to {', '.join(unseen)}.", err=True
            )
        if len(unseen) > 1 + len(students) / 10:
            raise click.ClickException("That is too many for it to have graded this class.")
