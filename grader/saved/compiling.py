"""Which cells can run as plain Python, which is far quicker than running them through IPython."""

import ast
import marshal
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from grader.base.bytecode import global_names
from grader.run.replay import HISTORY_NAMES, LAZY_ANNOTATIONS, SHELL_NAMES, cell_id

# Magics that neither read other cells nor change how they run.
_LOCAL_MAGIC = re.compile(
    r"(time|timeit|capture|matplotlib|pip|conda|env|cd|ls|pwd|(load_ext +)?autoreload)\b"
    r"|config +InlineBackend"
)
# A cell of one line may leave out the %.
_MAGIC = re.compile(r"^[ \t]*(?:[\w, ]+= *)?%+(.*)|\A(\w+ .*)\s*\Z", re.MULTILINE)
_READING_OTHER_CELLS = ("__future__", "getsource", "IPython")
_PLOTS = re.compile(r"\n(?:import |from |%)(?:matplotlib|pylab)")
_MAX_CACHED_CHARACTERS = 10_000


class Compiled(NamedTuple):
    code: bytes | None  # None if the cell needs IPython
    names: frozenset[str]  # those that it may read
    needs_history: bool  # then IPython has to run every cell
    plots: bool
    imports: Sequence[tuple[str, str]]  # each library and the name it gets, if it only imports


def compiled(source: str) -> Compiled:
    # Most cells are the same throughout a class. Long ones are rare and would fill the cache.
    return (_compile if len(source) < _MAX_CACHED_CHARACTERS else _compile.__wrapped__)(source)


def needs_history(cells: Mapping[str, Compiled]) -> bool:
    may_reload = any("autoreload" in it for it in cells) and any(".write" in it for it in cells)
    return may_reload or any(cell.needs_history for cell in cells.values())


def unused_imports(cells: Mapping[str, Compiled], graded: Collection[str]) -> list[list[str]]:
    """Each cell and library for which it cannot matter whether the student's kernel had it."""
    read = set(graded).union(*(cell.names for cell in cells.values()))
    return [
        [cell_id(source), library]
        for source, cell in cells.items()
        for library, _ in cell.imports
        if not any(name in read for other, name in cell.imports if other == library)
    ]


@lru_cache(1024)
def _compile(source: str) -> Compiled:
    code, magics = None, []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            plain = compile(source, cell_id(source), "exec", LAZY_ANNOTATIONS, dont_inherit=True)
            imports = _imports(source) if "import " in source else []
        names = global_names(plain)
        if names.isdisjoint(SHELL_NAMES) and "IPython" not in source:
            code = marshal.dumps(plain)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        names, imports = frozenset(re.findall(r"\w+", source)), []
        magics = list(map("".join, _MAGIC.findall(source)))
    history = (
        any(map(HISTORY_NAMES.fullmatch, names))
        or any(word in source.replace("IPython.display", "") for word in _READING_OTHER_CELLS)
        or not all(map(_LOCAL_MAGIC.match, magics))
    )
    return Compiled(code, names, bool(history), bool(_PLOTS.search(f"\n{source}")), imports)


def _imports(source: str) -> list[tuple[str, str]]:
    found = []
    for node in ast.parse(source).body:
        if not isinstance(node, ast.Import | ast.ImportFrom) or node.names[0].name == "*":
            return []
        for alias in node.names:
            module, name = getattr(node, "module", None) or alias.name, alias.asname or alias.name
            found.append((module.partition(".")[0], name.partition(".")[0]))
    return found
