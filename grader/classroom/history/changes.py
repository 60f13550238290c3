"""Which grades a run changed, and why."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from grader.classroom.history.ledger import Record
from grader.classroom.output import FEEDBACK
from grader.classroom.people import People

FORGOTTEN, RENAMED = "--forget", "read as another student's"


def list_changes(
    before: list[Record], after: list[Record], forgotten: list[Record], people: People
) -> list[dict[str, Any]]:
    """The changes as results.json holds them. A resubmission counts even at the same score."""
    new_by_lab, found = _by_lab(after, people), []
    left = _by_lab(forgotten, people)
    for key, old in _by_lab([*before, *forgotten], people).items():
        new = new_by_lab.get(key, [])
        if _scores(old) == _scores(new) and not (_scores(new) and _is_resubmitted(old, new)):
            continue
        reasons = _reasons(old, new) if new else [] if key in left else [old[0].origin or RENAMED]
        found.append(
            {
                "student": (new or old)[0].student.name,
                "name": people.name((new or old)[0].student),
                "lab": key[1],
                "old": _scores(old),
                "new": _scores(new),
                "reasons": [FORGOTTEN] * (key in left) + reasons,
                "feedback": f"{FEEDBACK}/{new[0].page}" if new else None,
            }
        )
    return sorted(found, key=lambda it: (it["lab"] or "", it["student"].casefold()))


def _by_lab(
    records: Iterable[Record], people: People
) -> dict[tuple[str, str | None], list[Record]]:
    found = defaultdict(list)
    for record in records:
        found[people.person(record.student), record.lab].append(record)
    return found


def _scores(records: list[Record]) -> list[dict[str, float]]:
    """A student's scores for a lab, of which there are several if they have duplicates."""
    pairs = sorted((it.score, it.max_score or 0) for it in records if it.score is not None)
    return [{"score": score, "max_score": most} for score, most in pairs]


def _is_resubmitted(old: list[Record], new: list[Record]) -> bool:
    return any(it.score is not None and not any(map(it.is_same_file, old)) for it in new)


def _reasons(old: list[Record], new: list[Record]) -> list[str]:
    """Names all that the grade depends on and that differs."""
    is_same = len(old) == len(new) and not _is_resubmitted(old, new)
    origins = {it.origin for it in old} ^ {it.origin for it in new}
    found = [] if is_same else sorted(origin or "file" for origin in origins) or ["file"]
    for record in new:
        was = next(filter(record.is_same_file, old), old[0]).basis
        found += _differing(was, record.basis)
    same = {"limits": "course file", "other files": "other files" if is_same else "file"}
    reasons = [same.get(it, it) for it in found]
    return list(dict.fromkeys(reasons)) or ["graded again"]


def _differing(was: dict[str, str], now: dict[str, str]) -> list[str]:
    found = [it for it in now if was.get(it, now[it]) != now[it]]
    if {"lateness", "course file"}.issubset(found):
        # The course file's last item is its late penalty, which is noted only for late work.
        old, new = (it["course file"].rpartition(",")[0] for it in (was, now))
        return [it for it in found if it != "course file" or old != new]
    return found
