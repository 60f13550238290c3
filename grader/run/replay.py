"""Running saved cells in order, with the course's own calls made cheap."""

import __future__

import hashlib
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dis import opmap
from functools import partial
from typing import Any

import numpy as np

import grader
from grader.base.bytecode import global_names
from grader.run.libraries import Blank

# Names that IPython provides. Those of the second kind depend on the cells that it has run.
SHELL_NAMES = frozenset({"display", "exit", "quit", "__IPYTHON__"})
HISTORY_NAMES = re.compile(r"get_ipython|In|Out|_+|_i+|_i?\d+|_[dio]h")
# From Python 3.14 on, and so in a browser, an annotation may name what was never imported.
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


def cell_id(source: str) -> str:
    """The file name that a cell's code carries."""
    return f"<cell {hashlib.blake2b(source.encode(errors='replace'), digest_size=8).hexdigest()}>"


class Replay:
    """One pass through a student's notebooks, the earlier labs first.

    A cell that meets something which a kernel could do and we cannot is an *obstacle*. It ends
    there, unless it is `forced`: then it goes on past errors, and its demos really run.
    """

    def __init__(self, forced: Collection[str] = ()) -> None:
        self.forced = forced
        self.cell = ""  # the one that is running
        self.earlier: dict[str, Any] = {}  # what `use_earlier_labs` brings
        self.obstacles: dict[str, str] = {}  # why, by cell

    def note_obstacle(self, reason: str, cell: str = "") -> None:
        self.obstacles.setdefault(cell or self.cell, reason)

    @contextmanager
    def cheap_course_calls(self) -> Iterator[None]:
        """Inside the block, these are what `from grader import ...` gives."""
        cheap: dict[str, Any] = {"demo": self._demo, "use_earlier_labs": self._earlier_labs}
        cheap |= dict.fromkeys(["check", "debug"], self._check)
        cheap |= dict.fromkeys(["progress", "quiz", "solution"], lambda *args, **kwargs: None)
        vars(grader).update(cheap)
        try:
            yield
        finally:
            for name in cheap:
                vars(grader).pop(name, None)

    def _check(self, *args: Any, **kwargs: Any) -> Blank:
        return Blank(lambda: self.note_obstacle("it uses what `check` or `debug` returns"))

    def _demo(self, function: Callable[[], Any]) -> Any:
        if self.cell in self.forced or _may_change_data(function):
            return function()
        return Blank(partial(self.note_obstacle, "other code depends on its demo", self.cell))

    def _earlier_labs(self, *args: Any, **kwargs: Any) -> None:
        namespace = sys._getframe(1).f_globals
        namespace.update(self.earlier | namespace)


def _may_change_data(demo: Any) -> bool:
    """The lessons' own demos read only functions, modules and the results of other demos."""
    code = demo.__code__
    values = map(demo.__globals__.get, global_names(code))
    return opmap["STORE_GLOBAL"] in code.co_code[::2] or any(
        isinstance(each, dict | list | set | np.ndarray) for each in values
    )
