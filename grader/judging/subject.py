"""What the judge needs from whatever holds the student's functions."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from grader.course.key import KeyCase
from grader.results import NOT_WRITTEN_YET, Status
from grader.running.outcome import Failure


class Absence(NamedTuple):
    """Why a function cannot be tried."""

    status: Status
    summary: str
    detail: str = ""
    failure: Failure | None = None  # if its definition raised


NOT_WRITTEN = Absence("todo", NOT_WRITTEN_YET)


def not_a_function(name: str, place: str | None = None) -> Absence:
    where = f" ({place})" if place else ""
    return Absence(
        "error", f"`{name}` is not a function: a later statement{where} reuses its name."
    )


class Subject(Protocol):
    def absence(self, name: str) -> Absence | None: ...

    def run(self, name: str, cases: Sequence[KeyCase], replaced: Collection[str]) -> list[bytes]:
        """Packed outcomes, with right stand-ins for those in `replaced`. May raise Stopped."""

    def reach(self, name: str) -> set[str]:
        """The names that the function refers to, directly or through others."""

    def supplies(self, name: str) -> bool:
        """Whether the student has anything under this name."""

    def locate(self, failure: Failure) -> tuple[str, str] | None:
        """The place and text of the student's line that raised."""

    def why_undefined(self, name: str) -> Failure | str | None: ...
