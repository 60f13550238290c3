"""What the judge says about a task and about a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

RESULTS_FORMAT = 1
NOT_WRITTEN_YET = "Not written yet."
NO_SOLUTIONS = "This needs the solutions, and a student hand-out does not have them."
MARKS = {"suspect": ">>", "cleared": "ok", "": ""}

Status: TypeAlias = Literal["passed", "failed", "error", "timeout", "todo", "blocked"]


class InputError(Exception):
    """Something the user gave us cannot be used. The text says why, and what to do."""


@dataclass(frozen=True)
class Comparison:
    """One small table of the student's result beside the expected one, with cells as text."""

    label: str
    note: str  # such as that the table is only a part of the result
    yours: list[list[str]]
    expected: list[list[str]]
    wrong: list[list[bool]]
    is_mask: bool  # then a cell is "1" or "0"


class Line(NamedTuple):
    """One line of the student's code."""

    cell: int | None  # None in a script, or where the kernel does not number its cells
    number: int
    text: str
    mark: Literal["suspect", "cleared", ""] = ""


@dataclass(frozen=True)
class Verdict:
    name: str
    status: Status
    score: float
    max_score: float
    mistake: str | None = None
    summary: str = ""  # what is wrong, in words
    detail: str = ""  # a failing case, preformatted; the student's own text is indented by four
    comparison: Comparison | None = None
    checks: dict[str, bool] = field(default_factory=dict)
    doubt: str = ""  # why the lost points may be the sandbox's doing, for the instructor
    lines: list[Line] = field(default_factory=list)  # the function, if any line of it is suspect
    about_lines: str = ""  # what was shown of those, and on further lines two values
    advice: str = ""  # what to try next
    position: int | None = None  # of the failing case that `detail` shows, in the key
    is_named: bool = False  # one known mistake explains every case

    @property
    def message(self) -> str:
        """The whole diagnosis as plain text."""
        table = _table_text(self.comparison) if self.comparison else ""
        listing = "\n".join([self.legend, *_listing_text(self.lines)]) if self.lines else ""
        parts = self.summary, listing, self.about_lines, self.detail, table, self.advice
        return "\n".join(filter(None, parts))

    @property
    def legend(self) -> str:
        has_cleared = any(line.mark == "cleared" for line in self.lines)
        return (
            "Your code (>> is suspect"
            + "; ok shows no fault in the case below" * has_cleared
            + "):"
        )

    @property
    def has_news(self) -> bool:
        """Whether there is more to tell than the status."""
        return self.summary not in ("", NOT_WRITTEN_YET)

    def to_json(self) -> dict[str, Any]:
        fields = ("name", "status", "score", "max_score", "mistake", "message")
        lines = [
            {"cell": line.cell, "line": line.number, "text": line.text.strip()}
            for line in self.lines
            if line.mark == "suspect"
        ]
        return {name: getattr(self, name) for name in fields} | {"lines": lines}


@dataclass(frozen=True)
class Graded:
    """One notebook's result. With a `problem` it has no tasks and no score."""

    lab: str | None
    tasks: list[Verdict] = field(default_factory=list)
    problem: str | None = None
    grader_fault: bool = False  # the problem is ours, so grading it again may work
    code: dict[str, str] = field(default_factory=dict)  # the student's source, by function name
    attention: list[str] = field(default_factory=list)  # why the instructor should look at it
    answers: dict[str, str] = field(default_factory=dict)  # to the written questions, by id

    @property
    def score(self) -> float | None:
        return None if self.problem else round(sum(task.score for task in self.tasks), 4)

    @property
    def max_score(self) -> float | None:
        return None if self.problem else sum(task.max_score for task in self.tasks)

    def to_json(self, student: str, file: str) -> dict[str, Any]:
        return {
            "student": student,
            "file": file,
            "lab": self.lab,
            "score": self.score,
            "max_score": self.max_score,
            "problem": self.problem,
            "tasks": [task.to_json() for task in self.tasks],
        }


def _listing_text(lines: list[Line]) -> Iterator[str]:
    for before, line in zip([None, *lines], lines, strict=False):
        if line.cell and not (before and before.cell == line.cell):
            yield f"    cell {line.cell}"
        yield f"    {MARKS[line.mark]:<2} {line.number:>3}  {line.text}".rstrip()


def _table_text(table: Comparison) -> str:
    notes = "; ".join(filter(None, [table.note, "# keeps, . hides" * table.is_mask]))
    title = f"{table.label} ({notes})" if notes else table.label
    widths = [max(map(len, column)) for column in zip(*table.yours, *table.expected, strict=True)]

    def row_text(row: list[str]) -> str:
        if table.is_mask:
            return " ".join({"1": "#", "0": "."}.get(cell, cell) for cell in row)
        return "  ".join(map(str.rjust, row, widths))

    if len(table.yours) == 1:  # a vector reads best above its expected value, and may be longer
        marks = ["^" if wrong else " " for wrong in table.wrong[0]]
        rows = {"yours": table.yours[0], "expected": table.expected[0], "": marks}
        lines = [f"  {name:<8}  {row_text(row)}".rstrip() for name, row in rows.items()]
        return "\n".join([title, *lines])
    width = max(len("yours"), len(row_text(table.yours[0])))
    lines = [title, f"  {'yours':<{width}}  |  expected"]
    for yours, expected, wrong in zip(table.yours, table.expected, table.wrong, strict=True):
        lines.append(
            f"{'>' if any(wrong) else ' '} {row_text(yours):<{width}}  |  {row_text(expected)}"
        )
    return "\n".join(lines)
