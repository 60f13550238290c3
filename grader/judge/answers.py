"""What the judge needs from whatever holds the student's functions."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from grader.base.verdicts import NOT_WRITTEN_YET, Status
from grader.course.key import KeyCase
from grader.run.outcome import Failure
from grader.run.workspace import State


class Absence(NamedTuple):
    """Why a function cannot be tried."""

    status: Status
    summary: str
    detail: str = ""


NOT_WRITTEN = Absence("todo", NOT_WRITTEN_YET)


def missing_function(name: str, state: State, place: str = "") -> Absence:
    if state == "missing":
        return Absence("todo", f"`{name}` is not defined yet. Run the cell that defines it.")
    if state == "reference":
        return Absence("todo", f"`{name}` is the reference's here, not one that you wrote.")
    where = f" ({place})" if place else ""
    return Absence(
        "error", f"`{name}` is not a function: a later statement{where} reuses its name."
    )


class Run(NamedTuple):
    outcomes: list[bytes]  # packed, one for each case
    libraries: list[str]  # those other than NumPy that it tried to use


class Parameter(NamedTuple):
    name: str
    is_required: bool
    is_keyword_only: bool
    default: str  # as it would be typed


class FunctionText(NamedTuple):
    """Where one of the student's functions is written."""

    name: str
    file: str
    source: str  # the whole cell, as it was run
    line: int  # on which the definition starts, in `source`
    cell: int | None  # None in a script
    offset: int = 0  # what to add to a line of `source` to get the number that the student sees


class Answers(Protocol):
    has_our_python: bool  # whether the functions run in this version, and so take its bytecode
    has_narrow_integers: bool  # whether they can be run `widened`; see run/widening.py

    def state(self, name: str) -> State: ...

    def run(
        self, name: str, cases: Sequence[KeyCase], replaced: Collection[str], widened: bool = False
    ) -> Run:
        """With right stand-ins for the functions in `replaced`. May raise Stopped."""

    def reach(self, name: str) -> Collection[str]:
        """The course's functions that this one may call, directly or through others."""

    # The rest serve only to explain a score.

    def absence(self, name: str) -> Absence:
        """Why the function is missing, a stub or no function."""

    def signature(self, name: str) -> list[Parameter]: ...

    def remark(self, name: str) -> str:
        """A warning if the function in force may not be the one that the student means."""

    def locate(self, failure: Failure) -> tuple[str, str] | None:
        """The place and text of the student's line that raised."""

    def why_undefined(self, name: str) -> str: ...

    def definitions(self, name: str) -> list[FunctionText | None]:
        """Of the function and then its helpers. None where the text is not to be had."""

    def trace(self, name: str, given: Mapping[int, Any], *details: Any) -> Any:
        """As `Workspace.trace`. What is `given` shows right values to the student's code."""
