"""A student's answers to written questions.

They are found by three visible lines, since a cell's id and metadata often get lost: the last
line of the question, the first line of the answer's cell, and a closing line in a cell below it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from grader.course.markers import MARKER, RESUMES, UNTOUCHED
from grader.read.cells import Cell

# What a .py export puts around a Markdown cell's text.
_EXPORT_MARKS = re.compile(r'^# ?(?:%%.*|In\[.*)$|^# ?|^"""|"""$', re.MULTILINE)
_LESSONS_CODE = re.compile(r"^(?:@demo|def |check\(|quiz\()", re.MULTILINE)


def written_answers(cells: Iterable[Cell]) -> dict[str, str]:
    """The text of each answered question, by its id. Pass the `cells` of any `Document`.

    An answer is all that stands between its question and its closing line, in cells of any type
    and number, without the placeholder. What was written below the closing line counts too, up to
    where the lesson goes on. If that line was deleted, the answer ends at the next code cell or
    heading. A question with no such text is left out. The ids are the notebook's, so look up those
    of the lab's `questions` and ignore any other. The text is the student's: show it as text,
    never as markup.
    """
    found: dict[str, dict[str, None]] = {}  # a pasted copy of an answer counts once
    for id, parts in _answers(cells):
        texts = (UNTOUCHED.sub("", part).strip() for part in parts)
        if text := "\n\n".join(filter(None, texts)):
            found.setdefault(id, {})[text] = None
    return {id: "\n\n".join(texts) for id, texts in found.items()}


def _answers(cells: Iterable[Cell]) -> Iterator[tuple[str, list[str]]]:
    """Each stretch of the notebook that belongs to a question."""
    id, parts = "", list[str]()
    sure: int | None = None  # how many of the parts are the answer's if no closing line follows
    closed = ""  # the question whose closing line came last, until the lesson goes on
    for cell in cells:
        is_script = cell.number is None
        text = _EXPORT_MARKS.sub("", cell.source) if is_script else cell.source
        may_hold_one = "nswer to " in text or "Answer in the" in text  # pictures make cells long
        markers = list(MARKER.finditer(text)) if may_hold_one else []
        is_lesson = not markers and (cell.kind == "code" or text.startswith("#"))
        if sure is None and is_lesson:
            sure = len(parts)
        start = 0
        if closed:
            below, goes_on = _below_closing_line(cell, text, 0, next(iter(markers), None))
            yield closed, [below]
            closed = "" if goes_on else closed
        for marker, following in zip_longest(markers, markers[1:]):
            kind = str(marker.lastgroup)
            before, start = text[start : marker.start()], marker.end()
            if marker[kind] != id or kind == "asked":
                if id:
                    yield id, parts[:sure]
                id, parts = marker[kind], []
                if kind == "asked" or is_script:
                    before = ""
            parts.append(before)
            sure = None
            if kind == "closing":
                below, goes_on = _below_closing_line(cell, text, start, following)
                yield id, [*parts, below]
                closed, id, parts = "" if goes_on else id, "", []
        if id:
            parts.append(text[start:])
    if id:
        yield id, parts[:sure]


def _below_closing_line(
    cell: Cell, text: str, start: int, marker: re.Match[str] | None
) -> tuple[str, bool]:
    """The student's text from `start` on, and whether the lesson or the next `marker` ends it."""
    end = marker.start() if marker else len(text)
    signs = [RESUMES.search(text, start, end)]
    signs += [_LESSONS_CODE.search(text, start, end)] if cell.kind == "code" else []
    if ends := [sign.start() for sign in signs if sign]:
        return text[start : min(ends)], True
    return ("", True) if marker else (text[start:], False)  # above a marker, it is that question's
