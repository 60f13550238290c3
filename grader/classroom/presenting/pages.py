"""The students' feedback pages, and their names."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import count
from typing import Any

from jinja2 import TemplateError
from markupsafe import Markup

from grader.base.verdicts import Graded, Line, Verdict
from grader.classroom.concerns import Concern
from grader.classroom.history.ledger import Record
from grader.classroom.intake.listing import stem
from grader.classroom.intake.side_files import digest_of
from grader.classroom.output import Output
from grader.classroom.rows import Row
from grader.classroom.scores.overrides import TOTAL
from grader.course.installed import load_course
from grader.course.model import LabInfo
from grader.report.display import STATUS_WORDS, render, templates

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_MAX_NAME_BYTES = 120
_FAULTS = AttributeError, TemplateError, TypeError, ValueError
_BY_HAND = "set by hand"


def safe_name(label: str, also: str = "") -> str:
    """A file name that is safe in a link and on any file system. It may keep the signs `also`."""
    name = re.sub(rf"[^\w{re.escape(also)}]+", "_", label)
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(" .") or "_"
    return f"{name}_" if _RESERVED_ON_WINDOWS.fullmatch(name) else name


def page_name(label: str, number: int = 1) -> str:
    return f"{safe_name(label)}-{number}.html" if number > 1 else f"{safe_name(label)}.html"


def name_pages(records: list[Record], not_ours: set[str]) -> None:
    """Gives each record that has no page a name, which differs from all others in any case."""
    taken = {name.casefold() for name in not_ours}
    for record in records:
        record.page = "" if record.page.casefold() in taken else record.page
        taken.add(record.page.casefold())
    rows = Counter(record.student.key for record in records)
    numbers: dict[str, Iterator[int]] = {}
    for record in records:
        label, file = (
            record.student.name,
            stem(record.file.rpartition("/")[2] or f"lab{record.lab}"),
        )
        if rows[record.student.key] > 1:
            label = file if file.startswith(label) else f"{label}_{file}"
        while not record.page:
            name = page_name(label, next(numbers.setdefault(page_name(label), count(1))))
            record.page = "" if name.casefold() in taken else name
        taken.add(record.page.casefold())


def digest_of_page(row: Row) -> str:
    """A digest of all that attnlab 0.1 showed and that can change without new verdicts."""
    numbers = [row.score, row.max_score, row.late_penalty]
    numbers += [task[name] for task in row.tasks for name in ("score", "max_score")]
    facts = [row.student, row.late, row.overrides, [float(it or 0) for it in numbers]]
    return digest_of(facts)


def prepare_page(graded: Graded) -> None:
    """Makes the costly parts of a page ahead, so that they need not wait for the last worker."""
    with suppress(*_FAULTS):  # `write_page` reports them
        templates().get_template("feedback.html")
        for task in graded.tasks:
            if task.status != "passed":
                _card(task, task.score)


def write_page(output: Output, record: Record, row: Row, graded: Graded) -> list[Concern]:
    """Writes the page unless it is up to date. One that cannot be made costs no other."""
    present, shown = output.key_of_page(record.page), digest_of_page(row)
    news = [row.questions, row.group, row.handed_in_by, bool(row.duplicates) and not row.counts]
    key = digest_of([record.key, shown, row.problem, row.name, news])
    if present == key or ((present, shown) == (record.key, record.first_page) and not any(news)):
        return []
    lab, concerns = load_course().labs.get(row.lab or ""), []
    try:
        html = _page(row, graded, lab)
    except _FAULTS as error:
        key, problem = "fault", f"The feedback could not be made ({error!r})."
        html = _page(replace(row, questions=[]), Graded(row.lab, problem=problem), lab)
        concerns.append(Concern(row.file, problem, row.feedback))
    output.write_page(record.page, key, html)
    return concerns


def _page(row: Row, graded: Graded, lab: LabInfo | None) -> str:
    overrides = {it["task"]: it for it in row.overrides}
    set_by_hand = {task for task, it in overrides.items() if it["score"] is not None}
    sections: dict[str, list[Verdict]] = {"To work on": [], "Comments on other tasks": []}
    passed = []
    for task in graded.tasks:
        is_full = (
            task.score >= task.max_score if task.name in set_by_hand else task.status == "passed"
        )
        if not is_full or task.has_news or task.name in overrides:
            sections["Comments on other tasks" if is_full else "To work on"].append(task)
        elif code := graded.code.get(task.name):
            passed.append((task.name, code))
    return render(
        "feedback.html",
        row=row,
        graded=graded,
        lab=lab,
        overrides=overrides,
        set_by_hand=set_by_hand,
        by_hand=_BY_HAND,
        table=Markup("".join(_line(*each) for each in _lines(row, graded, set_by_hand))),
        sections=[each for each in sections.items() if each[1]],
        passed=passed,
        style=style("feedback.css"),
        card=_card,
        not_listed=_not_listed,
    )


def _not_listed(code: str, listing: list[Line]) -> str:
    """The definitions that a verdict's marked listing does not show from start to end."""
    shown = {line.text for line in listing}

    def is_shown(definition: str) -> bool:
        rows = [it.rstrip() for it in definition.split("\n") if it.strip()[:1] not in "#@"]
        return bool(rows) and shown.issuperset([rows[0], rows[-1]])

    return "\n\n".join(it for it in re.split(r"\n\n(?=\S)", code) if not is_shown(it))


def _lines(row: Row, graded: Graded, set_by_hand: set[str]) -> Iterator[tuple[Any, ...]]:
    """What adds up to the score: each name, colour, status, score and maximum."""
    for task in graded.tasks:
        status = task.status, STATUS_WORDS[task.status]
        shown = ("blocked", _BY_HAND) if task.name in set_by_hand else status
        yield task.name, *shown, task.score, task.max_score
    for each in row.questions:
        if each["max_score"]:
            words = "not marked" if each["score"] is None else "marked"
            yield each["name"], "todo", words, each["score"], each["max_score"]
    if row.late_penalty:
        yield "Late penalty", "", "", -row.late_penalty, None
    if row.extra_credit and TOTAL not in set_by_hand:
        yield "Extra credit", "", "", row.extra_credit, None


# A class has few different lines and diagnoses, and making them is most of a page's cost.
@lru_cache(4096)
def _line(*facts: Any) -> str:
    return str(_macros("feedback_parts.html").line(*facts))


_cards: dict[str, Markup] = {}


def _card(verdict: Verdict, score: float) -> Markup:
    verdict = verdict if score == verdict.score else replace(verdict, score=score)
    if (key := digest_of(vars(verdict))) not in _cards:
        _cards[key] = _macros("verdict.html").card(verdict)
    return _cards[key]


def _macros(template: str) -> Any:
    return templates().get_template(template).module


@cache
def style(sheet: str) -> Markup:
    return Markup(render(sheet))
