"""What the instructor gets: results.json, grades.csv, index.html and a summary."""

import json
from collections.abc import Iterator

from grader.classroom.output import Output
from grader.classroom.review import Review
from grader.classroom.rows import Row
from grader.classroom.statistics import by_lab
from grader.classroom.tables import as_text, csv_text
from grader.classroom.typed import BYTE_ORDER_MARK
from grader.classroom.upload import Upload
from grader.course.installed import load_authored_course
from grader.display import points, printable, render
from grader.results import RESULTS_FORMAT

_NOTES_PRINTED = 8


def headline(found: Review, seed: int, resumed: int) -> str:
    rows = found.rows
    scored = sum(row.score is not None for row in rows)
    text = f"Graded {scored} of {_count(len(rows), 'file')} from "
    text += f"{_count(len(found.students), 'student')}, with seed {seed}."
    if resumed:
        text += f"\nResumed: {resumed} unchanged since the last run, {len(rows) - resumed} anew."
    return text


def write_all(
    output: Output, found: Review, seed: int, isolation: str, upload: Upload | None
) -> list[str]:
    """Returns the lines of the summary."""
    rows = found.rows
    labs = by_lab(rows, load_authored_course())
    index = render("index.html", found=found, rows=rows, labs=labs, seed=seed, isolation=isolation)
    kept = [
        output.write_report("grades.csv", [BYTE_ORDER_MARK, csv_text(_grades(rows))]),
        output.write_report("upload.csv", [upload.text] if upload else None),
        output.write_report("index.html", [index]),
        output.write_report("results.json", _results(found, seed)),
    ]
    lines = [
        f"Lab {it.lab.id}: {it.graded} graded, mean {points(it.mean)} and median "
        f"{points(it.median)} of {points(it.max_score)}."
        for it in labs
    ]
    if found.attention:
        lines.append(f"To look at ({len(found.attention)}):")
        notes = [f"{note.subject}: {note.text}" for note in found.attention[:_NOTES_PRINTED]]
        lines += [f"  {printable(' '.join(note.split()))}" for note in notes]
        if len(found.attention) > _NOTES_PRINTED:
            lines.append("  The rest are in index.html.")
    if found.skipped:
        lines.append(f"Skipped {_count(len(found.skipped), 'other file')}, listed in index.html.")
    lines += [f"A report had been edited. That version is now {path}." for path in kept if path]
    if upload:
        lines += [printable(upload.summary), f"Upload {output.folder / 'upload.csv'}"]
    return [*lines, f"Open {output.folder / 'index.html'}"]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _results(found: Review, seed: int) -> Iterator[str]:
    """A line for each submission, so that no second copy of them all is in memory."""
    yield f'{{"format": {RESULTS_FORMAT}, "seed": {seed}, "submissions": ['
    for position, row in enumerate(found.rows):
        yield f"{',' if position else ''}\n{json.dumps(vars(row))}"
    notes = [{"subject": note.subject, "text": note.text} for note in found.attention]
    yield f'\n],\n"attention": {json.dumps(notes)},\n"skipped": {json.dumps(found.skipped)}}}\n'


def _grades(rows: list[Row]) -> Iterator[list[str]]:
    graded = {task["name"] for row in rows for task in row.tasks}
    tasks = [name for name in load_authored_course().functions if name in graded]
    yield [
        "student",
        "lab",
        "score",
        "max_score",
        *tasks,
        "late_penalty",
        "problem",
        "note",
        "file",
    ]
    for row in rows:
        scores = {task["name"]: task["score"] for task in row.tasks}
        numbers = [row.score, row.max_score, *map(scores.get, tasks), row.late_penalty or None]
        flags = {"late": row.late, "overridden": row.overrides, "duplicate": row.duplicates}
        yield [
            as_text(row.student),
            row.lab or "",
            *("" if number is None else f"{number:.10g}" for number in numbers),
            as_text(row.problem or ""),
            ", ".join(word for word, is_set in flags.items() if is_set),
            as_text(row.file),
        ]
