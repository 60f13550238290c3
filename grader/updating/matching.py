"""Which cells of a notebook are the student's, and which cell of the new lesson each stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.course.editions import mark, text_of
from grader.course.markers import MARKER
from grader.updating.names import Names, names_in

_ANSWERED = re.compile(r"^quiz\([^,\n]*,\s*(\w+) *=", re.MULTILINE)
_SETUP = re.compile(r"^from grader import .*\bcheck\b", re.MULTILINE)
_MARKED_IDS = {"asked": "question", "opening": "answer", "closing": "answered"}


@dataclass(eq=False)
class Entry:
    """A cell of the student's notebook, or of the new lesson."""

    cell: dict[str, Any]
    notebook: str
    is_theirs: bool = False  # no lesson has had this text
    place: int | None = None  # the number of the new lesson's cell that it stands for

    @property
    def id(self) -> str:
        return str(self.cell.get("id", ""))

    @property
    def kind(self) -> str:
        return str(self.cell["cell_type"])

    @cached_property
    def text(self) -> str:
        return text_of(self.cell)

    @cached_property
    def mark(self) -> str:
        return mark(self.notebook, self.kind, self.text)

    @cached_property
    def names(self) -> Names:
        return names_in(self.text) if self.kind == "code" else Names()


def match(old: list[Entry], new: list[Entry], known: Collection[str]) -> None:
    """Fills in the entries of `old`. No two get one place, and an untouched cell has first pick."""
    for entry in old:
        entry.is_theirs = entry.mark not in known or bool(entry.cell.get("attachments"))
    free = dict(enumerate(new))
    by_mark, by_id, by_line = defaultdict(list), {}, defaultdict(list)
    for place, entry in free.items():
        by_mark[entry.mark].append(place)
        by_id[entry.id] = place
        for line in _lines(entry):
            by_line[line].append(place)

    def named(ids: Iterable[str]) -> list[int]:
        return [by_id[id] for id in ids if id in by_id]

    def alike(entry: Entry) -> list[int]:
        shared = Counter(place for line in _lines(entry) for place in by_line.get(line, ()))
        return [it for it, count in shared.most_common() if 2 * count >= len(_lines(new[it]))]

    ways: list[tuple[bool, Callable[[Entry], list[int]]]] = [
        (False, lambda entry: by_mark[entry.mark]),
        (False, lambda entry: named([*_likely_ids(entry), entry.id])),
        (True, lambda entry: named([entry.id])),
        (True, lambda entry: sorted(named(_likely_ids(entry)))),
        (False, alike),
        (True, alike),
    ]
    for is_theirs, candidates in ways:
        for entry in old:
            if entry.place is None and entry.is_theirs == is_theirs:
                fits = (
                    it for it in candidates(entry) if it in free and free[it].kind == entry.kind
                )
                entry.place = next(fits, None)
                if entry.place is not None:
                    del free[entry.place]


def _likely_ids(entry: Entry) -> list[str]:
    """The ids that the lesson would give to a cell with this content."""
    ids = ["setup"] if _SETUP.search(entry.text) else []
    ids += ["colab"] if "_set_up_colab" in entry.names.sets else []
    ids += (f"{kind}-{name}" for kind in ("def", "demo") for name in sorted(entry.names.sets))
    ids += ("quiz" if id == "q1" else f"quiz-{id}" for id in _ANSWERED.findall(entry.text))
    for marker in MARKER.finditer(entry.text):
        ids.append(f"{_MARKED_IDS[str(marker.lastgroup)]}-{marker[str(marker.lastgroup)]}")
    return ids


def _lines(entry: Entry) -> set[str]:
    """Those of a text cell that are long enough to tell it from another."""
    lines = entry.text.splitlines() if entry.kind == "markdown" else []
    return {line.strip() for line in lines if len(line) > 12 and not line.startswith("<details>")}
